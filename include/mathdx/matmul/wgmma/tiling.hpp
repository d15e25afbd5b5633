// How the warpgroups of WGMMA cut a tile.
#pragma once

#include <mathdx/layout/swizzle.hpp>
#include <mathdx/matmul/instructions.hpp>
#include <mathdx/matmul/mma/tiling.hpp>

namespace mathdx::detail {

// A column-major B is cut anywhere. A row-major one can only be cut where no piece straddles part of a panel.
constexpr bool wgmma_can_cut(const swizzle& b, int cols) {
  return b.order == col_major || cols % b.panel_values() == 0 || b.panel_values() % cols == 0;
}

// How `warpgroups` share a tile, as rows by columns; none if WGMMA cannot.
constexpr mn<int> wgmma_grid(const instruction& op, int m, const swizzle& b, int warpgroups, bool whole_rows) {
  for (int down = warpgroups; down >= (whole_rows ? warpgroups : 1); --down) {
    const int across = warpgroups / down;
    if (down * across == warpgroups && m % (op.m * down) == 0 && b.cols % across == 0 &&
        wgmma_takes_n(op, b.cols / across) && wgmma_can_cut(b, b.cols / across)) {
      return {down, across};
    }
  }
  return {};
}

}  // namespace mathdx::detail
