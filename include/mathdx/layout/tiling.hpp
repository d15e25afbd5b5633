// Which thread holds which sums of a tile, and the best such map for each family of instructions.
#pragma once

#include <mathdx/layout/swizzle.hpp>
#include <mathdx/matmul/instructions.hpp>

namespace mathdx::detail {

// One direction of the map. A thread holds `blocks` runs of `run` positions, starting at its lane's and warp's.
struct axis {
  int extent = 1;
  int run = 1, step = 1;
  int blocks = 1, block_stride = 1;
  int lanes = 1, lane_stride = 1;
  int warps = 1, warp_stride = 1;

  constexpr int values() const { return blocks * run; }
  constexpr int offset(int value) const { return value / run * block_stride + value % run * step; }
  constexpr int covered() const {
    return (warps - 1) * warp_stride + (lanes - 1) * lane_stride + offset(values() - 1) + 1;
  }
  constexpr bool overhangs() const { return covered() > extent; }
  constexpr bool operator==(const axis&) const = default;
};

struct position {
  int row = 0, col = 0;
  constexpr bool operator==(const position&) const = default;
};

// A thread's values are numbered by row block, column block, row in the run and column in the run, which makes
// the registers of one matrix instruction consecutive. Lanes go along a row first, and warps down a column first.
struct tiling {
  axis rows, cols;

  constexpr int lanes() const { return rows.lanes * cols.lanes; }
  constexpr int warps() const { return rows.warps * cols.warps; }
  constexpr int threads() const { return lanes() * warps(); }
  constexpr int values() const { return rows.values() * cols.values(); }
  constexpr bool overhangs() const { return rows.overhangs() || cols.overhangs(); }

  constexpr int index(int row_value, int col_value) const {
    const int block = row_value / rows.run * cols.blocks + col_value / cols.run;
    return (block * rows.run + row_value % rows.run) * cols.run + col_value % cols.run;
  }
  constexpr position offset(int index) const {
    const int block = index / (rows.run * cols.run);
    return {rows.offset(block / cols.blocks * rows.run + index / cols.run % rows.run),
            cols.offset(block % cols.blocks * cols.run + index % cols.run)};
  }
  constexpr position warp_origin(unsigned thread) const {
    const unsigned warp = thread / lanes();
    return {static_cast<int>(warp % rows.warps) * rows.warp_stride,
            static_cast<int>(warp / rows.warps % cols.warps) * cols.warp_stride};
  }
  constexpr position origin(unsigned thread) const {
    const unsigned lane = thread % lanes();
    const position warp = warp_origin(thread);
    return {warp.row + static_cast<int>(lane / cols.lanes) * rows.lane_stride,
            warp.col + static_cast<int>(lane % cols.lanes) * cols.lane_stride};
  }
  constexpr bool operator==(const tiling&) const = default;
};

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
