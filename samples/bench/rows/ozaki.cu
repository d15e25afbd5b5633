// The f64 product from i8 slices, beside cuBLAS, with the largest error of each and the workspace.
#include <cstdio>

#include "compare.hpp"

namespace bench {
namespace {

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

constexpr mathdx::descriptor sliced =
    mathdx::merge(pipelined, {.size = {128, 128, 16}, .precision = mathdx::f64, .mantissa_bits = 53});

outcome measure_sliced(shape size, effort level) {
  constexpr auto kernel = plain_product<sliced, double, double>;
  const problem task{level == effort::smoke ? shape{20, 24, 32} : size, format::f64, format::f64};
  const operands uniform(task, data::uniform, 0);
  mathdx::launch_config config{.always_slice = true};
  const std::size_t bytes = mathdx::workspace_bytes<kernel>(config, pipeline_of<double, double>(task, uniform));
  const buffer workspace(bytes);
  config.workspace = {workspace.get(), bytes};
  const runner ours = [&](const operands& on) {
    require(mathdx::launch<kernel>(config, pipeline_of<double, double>(task, on)));
  };
  outcome result = measure_beside_baselines(task, ours, level);
  if (level == effort::smoke) return result;

  char facts[100];
  std::snprintf(facts, sizeof(facts), "; largest error %.1e, cublasGemmEx's %.1e; workspace %zu MiB",
                largest_error(ours, uniform, task.size),
                largest_error(find_baselines(task).front().run(), uniform, task.size), bytes >> 20);
  result.baseline += facts;
  return result;
}

const registration rows([] {
  for (const shape size : {cube(4096), cube(8192)}) {
    all_rows().push_back({"f64 " + to_string(size), "ozaki " + kernel_name(sliced),
                          [size](effort level) { return measure_sliced(size, level); }});
  }
});

}  // namespace
}  // namespace bench
