// How the warps of mma.sync cut a tile.
#pragma once

#include <mathdx/core/architecture.hpp>
#include <mathdx/core/arithmetic.hpp>
#include <mathdx/layout/tiling.hpp>

namespace mathdx::detail {

// Warps take turns down the rows, 16 at a time, as the four warps of a WGMMA do. So mma.sync and WGMMA can add
// into the same accumulator.
constexpr tiling tensor_core_tiling(int m, int n, int row_warps, int col_warps) {
  const int col_blocks = ceil_div(n, 8 * col_warps);
  return {{m, 2, 8, ceil_div(m, 16 * row_warps), 16 * row_warps, 8, 1, row_warps, 16},
          {n, 2, 1, col_blocks, 8, 4, 2, col_warps, 8 * col_blocks}};
}

// A warp's time: its matrix instructions first, then the operands it loads for them.
constexpr long long cost_of(const tiling& t) {
  return 64LL * t.rows.blocks * t.cols.blocks + 2LL * t.rows.blocks + t.cols.blocks;
}

constexpr tiling mma_tiling(int m, int n, int threads, bool whole_rows) {
  const int warps = threads / warp_threads;
  tiling best = tensor_core_tiling(m, n, 1, 1);
  for (int row_warps = 1; row_warps <= lesser(warps, ceil_div(m, 16)); ++row_warps) {
    const int col_blocks = ceil_div(n, 8 * (whole_rows ? 1 : warps / row_warps));
    const tiling candidate = tensor_core_tiling(m, n, row_warps, ceil_div(n, 8 * col_blocks));
    if (cost_of(candidate) < cost_of(best)) best = candidate;
  }
  return best;
}

}  // namespace mathdx::detail
