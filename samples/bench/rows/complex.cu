// Complex products on WGMMA, beside our real product of as much work.
#include "compare.hpp"

namespace bench {
namespace {

using namespace mathdx;

template <descriptor Product>
void run_product(const problem& task, const operands& on) {
  using input = input_of<Product>;
  using output = output_of<Product>;
  require(launch<plain_product<Product, input, output>>({}, pipeline_of<input, output>(task, on)));
}

// The real product has twice the rows and twice the k.
template <descriptor Family, descriptor ComplexTile, descriptor RealTile>
void add_complex(shape size) {
  static constexpr descriptor of_complex = merge(pipelined, Family, ComplexTile, {.data_type = data_type::complex});
  static constexpr descriptor of_reals = merge(pipelined, Family, RealTile);
  const auto measure = [=](effort level) -> outcome {
    const problem task = problem_of(of_complex, level == effort::smoke ? shrunk(size) : size);
    const runner ours = [&](const operands& on) { run_product<of_complex>(task, on); };
    check(task, ours);
    if (level == effort::smoke) return {};
    const problem real_task = problem_of(of_reals, {2 * size.m, size.n, 2 * size.k});
    const operands reals(real_task, data::uniform, 0);
    stopwatch watch(task);
    return time_beside(
        task.operations(), watch, ours, [&](const operands&) { run_product<of_reals>(real_task, reals); },
        "our real " + to_string(real_task.size) + " in " + kernel_name(of_reals), level);
  };
  all_rows().push_back({to_string(problem_of(of_complex, size)), kernel_name(of_complex), measure});
}

const registration rows([] {
  constexpr shape size{2048, 8192, 2048};
  add_complex<{.precision = {f16, f16, f32}}, {.size = {128, 128, 32}}, {.size = {128, 256, 64}}>(size);
  add_complex<{.precision = {tf32, tf32, f32}}, {.size = {128, 128, 16}}, {.size = {128, 256, 32}}>(size);
  add_complex<{.precision = {i8, i8, i32}}, {.size = {128, 128, 64}}, {.size = {128, 256, 128}}>(size);
});

}  // namespace
}  // namespace bench
