// How threads cut a tile for ordinary arithmetic.
#pragma once

#include <mathdx/core/arithmetic.hpp>
#include <mathdx/layout/tiling.hpp>

namespace mathdx::detail {

// `runs` is how many neighbouring rows of A, and columns of B, one vector load can fetch.
constexpr tiling fma_tiling(int m, int n, int threads, mn<int> runs, bool whole_rows) {
  mn<int> grid{1, 1};
  long long least = INT64_MAX;
  for (int down = 1; down <= lesser(threads, m); ++down) {
    const int rows = ceil_div(m, down);
    const int cols = ceil_div(n, whole_rows ? 1 : threads / down);
    const long long cost = static_cast<long long>(rows) * cols + rows + cols;
    if (cost < least) {
      least = cost;
      grid = {down, ceil_div(n, cols)};
    }
  }
  // A warp of 4 by 8 threads reads the fewest distinct operands.
  const bool in_warps = grid.m % 4 == 0 && grid.n % 8 == 0;
  const auto along = [](int extent, int count, int lanes, int longest_run) {
    const int values = ceil_div(extent, count);
    const int run = power_of_two_in(extent, power_of_two_in(values, longest_run));
    return axis{extent, run, 1, values / run, count * run, lanes, run, count / lanes, lanes * run};
  };
  return {along(m, grid.m, in_warps ? 4 : grid.m, runs.m), along(n, grid.n, in_warps ? 8 : grid.n, runs.n)};
}

}  // namespace mathdx::detail
