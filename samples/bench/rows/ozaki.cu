// The f64 product from i8 digits, beside cuBLAS, with the largest error of each.
#include "../../ozaki.hpp"

#include <cstdio>

#include "compare.hpp"

namespace bench {
namespace {

constexpr shape full_size = cube(4096);

// A sum with the rounding errors that it has dropped, which together have twice f64's digits.
struct compensated {
  double sum = 0;
  double lost = 0;

  __device__ void add(double x, double lost_before) {
    const double next = __dadd_rn(sum, x);
    const double taken = __dadd_rn(next, -sum);
    lost += __dadd_rn(sum, -__dadd_rn(next, -taken)) + __dadd_rn(x, -taken) + lost_before;
    sum = next;
  }
};

// A warp takes each element. Doubles that are not negative are ordered as their bits are.
__global__ void find_largest_error(const double* a, const double* b, const double* c, shape size,
                                   unsigned long long* largest) {
  double most = 0;
  for (std::size_t i = sweep_start() / 32; i < static_cast<std::size_t>(size.m) * size.n; i += sweep_step() / 32) {
    compensated exact;
    for (int j = static_cast<int>(threadIdx.x % 32); j < size.k; j += 32) {
      const double x = a[i / size.n * size.k + j];
      const double y = b[i % size.n * size.k + j];
      const double product = __dmul_rn(x, y);
      exact.add(product, fma(x, y, -product));
    }
    for (int lanes = 1; lanes < 32; lanes *= 2) {
      exact.add(__shfl_xor_sync(~0U, exact.sum, lanes), __shfl_xor_sync(~0U, exact.lost, lanes));
    }
    const double error = fabs(c[i] - exact.sum - exact.lost);
    most = fmax(most, isnan(error) ? INFINITY : error);
  }
  atomicMax(largest, __double_as_longlong(most));
}

double largest_error(const runner& run, const operands& on, shape size) {
  const buffer largest(sizeof(double));
  largest.set_bytes(0);
  run(on);
  find_largest_error<<<sweep_blocks(), sweep_threads>>>(on.a.get<double>(), on.b.get<double>(), on.c.get<double>(),
                                                        size, largest.get<unsigned long long>());
  double error = 0;
  require(cudaMemcpy(&error, largest.get(), sizeof(error), cudaMemcpyDeviceToHost));
  return error;
}

template <mathdx::descriptor Tile>
outcome measure_ozaki(effort level) {
  const problem task{level == effort::smoke ? shape{20, 24, 32} : full_size, format::f64, format::f64};
  const std::size_t m = task.size.m;
  const std::size_t n = task.size.n;
  const buffer a(sample::digits * m * task.size.k);
  const buffer b(sample::digits * n * task.size.k);
  const buffer sums(sizeof(int) * sample::digits * m * n);
  const buffer units(sizeof(double) * (m + n));
  const runner ours = [&](const operands& on) {
    require(sample::ozaki_product<Tile>(
        on.a.get<double>(), on.b.get<double>(), on.c.get<double>(), {task.size.m, task.size.n, task.size.k},
        {a.get<std::int8_t>(), b.get<std::int8_t>(), sums.get<int>(), units.get<double>()}));
  };
  outcome result = measure_beside_baselines(task, ours, level);
  if (level == effort::smoke) return result;

  const operands uniform(task, data::uniform, 0);
  char errors[80];
  std::snprintf(errors, sizeof(errors), "; largest error %.1e, cublasGemmEx's %.1e",
                largest_error(ours, uniform, task.size),
                largest_error(find_baselines(task).front().run(), uniform, task.size));
  result.baseline += errors;
  return result;
}

template <mathdx::descriptor Tile>
void add_ozaki() {
  all_rows().push_back({"f64 " + to_string(full_size), "ozaki " + kernel_name(Tile), measure_ozaki<Tile>});
}

const registration rows([] { add_ozaki<sample::digit_tile>(); });

}  // namespace
}  // namespace bench
