// Which thread holds which elements of an accumulator.
#pragma once

#include <mathdx/layout/extents.hpp>

namespace mathdx::detail {

// One direction of the map. A thread holds `blocks` runs of `run` positions, starting at its lane's and warp's.
struct axis {
  int extent = 1;
  int run = 1, step = 1;
  int blocks = 1, block_stride = 1;
  int lanes = 1, lane_stride = 1;
  int warps = 1, warp_stride = 1;
  int skipped = 0;  // positions that threads hold before the first of a slice

  constexpr int values() const { return blocks * run; }
  constexpr int offset(int value) const { return value / run * block_stride + value % run * step; }
  constexpr int covered() const {
    return (warps - 1) * warp_stride + (lanes - 1) * lane_stride + offset(values() - 1) + 1 - skipped;
  }
  constexpr bool overhangs() const { return covered() > extent || skipped > 0; }

  // Blocks that lie outside a slice in every thread are dropped, so that two slices of one size may line up.
  constexpr bool warps_interleave() const { return (warps - 1) * warp_stride < block_stride; }
  constexpr int blocks_before(int first) const { return warps_interleave() ? (skipped + first) / block_stride : 0; }
  constexpr axis slice(int first, int count) const {
    axis part = *this;
    part.extent = count;
    part.skipped = skipped + first - blocks_before(first) * block_stride;
    if (warps_interleave()) part.blocks = (part.skipped + count + block_stride - 1) / block_stride;
    // As a product of that size would have it.
    if (warps == 1 && warp_stride == blocks * block_stride) part.warp_stride = part.blocks * block_stride;
    return part;
  }

  // A pipeline pads a short tile with warps that hold nothing of it.
  constexpr bool has_same_owners(axis other) const {
    if (blocks == 1 && other.blocks == 1) {
      other.warps = warps;
      other.block_stride = block_stride;
    }
    return *this == other;
  }

  constexpr bool operator==(const axis&) const = default;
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
  constexpr int row_value(int index) const {
    return index / (rows.run * cols.run) / cols.blocks * rows.run + index / cols.run % rows.run;
  }
  constexpr int col_value(int index) const {
    return index / (rows.run * cols.run) % cols.blocks * cols.run + index % cols.run;
  }
  constexpr position offset(int index) const { return {rows.offset(row_value(index)), cols.offset(col_value(index))}; }
  constexpr position warp_origin(unsigned thread) const {
    const unsigned warp = thread / lanes();
    return {static_cast<int>(warp % rows.warps) * rows.warp_stride - rows.skipped,
            static_cast<int>(warp / rows.warps % cols.warps) * cols.warp_stride - cols.skipped};
  }
  constexpr position origin(unsigned thread) const {
    const unsigned lane = thread % lanes();
    const position warp = warp_origin(thread);
    return {warp.row + static_cast<int>(lane / cols.lanes) * rows.lane_stride,
            warp.col + static_cast<int>(lane % cols.lanes) * cols.lane_stride};
  }
  constexpr bool operator==(const tiling&) const = default;
};

}  // namespace mathdx::detail
