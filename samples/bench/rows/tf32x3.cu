// tf32x3 beside cuBLAS's f32, with the largest error of each.
#include <cstdio>

#include "compare.hpp"

namespace bench {
namespace {

using namespace mathdx;

template <descriptor Tile>
void add_split_product(shape size) {
  static constexpr descriptor product = merge(pipelined, {.precision = tf32x3}, Tile);
  const auto measure = [=](effort level) -> outcome {
    const problem task = problem_of(product, level == effort::smoke ? shrunk(size) : size);
    const runner ours = [&](const operands& on) {
      using value = input_of<product>;
      require(launch<plain_product<product, value, value>>({}, pipeline_of<value, value>(task, on)));
    };
    outcome result = measure_beside_baselines(task, ours, level);
    if (level == effort::smoke) return result;
    const reference truth(task, data::uniform);
    const double own_error = truth.judge(ours).largest_error;
    double least_error = INFINITY;
    for (const baseline& other : find_baselines(task))
      least_error = fmin(least_error, truth.judge(other.run()).largest_error);
    char errors[80];
    std::snprintf(errors, sizeof(errors), "; largest error %.1e, cuBLAS's least %.1e", own_error, least_error);
    result.baseline += errors;
    return result;
  };
  all_rows().push_back({to_string(problem_of(product, size)), "tf32x3 " + kernel_name(product), measure});
}

const registration rows([] { add_split_product<{.size = {128, 128, 32}}>(cube(4096)); });

}  // namespace
}  // namespace bench
