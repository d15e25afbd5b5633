// What the rows of fused layers share: a check of every element against plain sums, and the best library product.
#pragma once

#include <algorithm>

#include "compare.hpp"

namespace bench {

// The sum of a[j] b[j] for j below `count`, shared by a warp.
template <class T>
__device__ double warp_dot(const T* a, const T* b, int count) {
  double sum = 0;
  for (int j = static_cast<int>(threadIdx.x % 32); j < count; j += 32) {
    sum += static_cast<float>(a[j]) * static_cast<float>(b[j]);  // exact for values of up to 16 bits
  }
  for (int lanes = 1; lanes < 32; lanes *= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  return sum;
}

// A warp compares each element with `expected(row, col)`, allowing for the rounding to bf16 and for `slack`.
template <class Expected>
__global__ void count_wrong(const __nv_bfloat16* c, shape size, Expected expected, double slack,
                            unsigned long long* wrong) {
  for (std::size_t i = sweep_start() / 32; i < static_cast<std::size_t>(size.m) * size.n; i += sweep_step() / 32) {
    const double right = expected(i / size.n, i % size.n);
    const bool close = fabs(__bfloat162float(c[i]) - right) <= 0x1.01p-8 * fabs(right) + slack;
    if (!close && threadIdx.x % 32 == 0) atomicAdd(wrong, 1ULL);
  }
}

// Poisons C, runs the kernel, and throws unless every element is right.
template <class Expected>
void check_layer(const runner& ours, const operands& on, shape size, Expected expected, double slack = 0) {
  on.c.set_bytes(0xff);
  ours(on);
  require_none_wrong([&](unsigned long long* wrong) {
    count_wrong<<<sweep_blocks(), sweep_threads>>>(on.c.get<__nv_bfloat16>(), size, expected, slack, wrong);
  });
}

inline baseline fastest_baseline(const problem& task, stopwatch& watch) {
  const std::vector<baseline> baselines = find_baselines(task);
  std::vector<runner> runners(baselines.size());
  std::ranges::transform(baselines, runners.begin(), &baseline::run);
  const std::vector<double> seconds = watch.time(runners, 4, 2e-3);
  return baselines[std::ranges::min_element(seconds) - seconds.begin()];
}

}  // namespace bench
