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
  int paired = 0;   // one if lanes go in squares of two by two, so that each operand is read by pairs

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
  bool is_transposed = false;  // the instructions compute the transpose, so all of the above holds for that
  // Where smaller tiles use the same registers: bit i says that a piece ends after i + 1 blocks along `across()`.
  unsigned piece_ends = 0;

  // As the instructions see them.
  constexpr axis down() const { return is_transposed ? cols : rows; }
  constexpr axis across() const { return is_transposed ? rows : cols; }
  constexpr tiling transposed() const { return {cols, rows, !is_transposed, piece_ends}; }
  constexpr tiling as_multiplied() const { return is_transposed ? transposed() : *this; }
  constexpr int piece_end(int first_block) const { return first_block + 1 + __builtin_ctz(piece_ends >> first_block); }

  constexpr bool is_paired() const { return rows.paired + cols.paired != 0; }
  constexpr int lanes() const { return rows.lanes * cols.lanes; }
  constexpr int warps() const { return rows.warps * cols.warps; }
  constexpr int threads() const { return lanes() * warps(); }
  constexpr int values() const { return rows.values() * cols.values(); }
  constexpr bool overhangs() const { return rows.overhangs() || cols.overhangs(); }

  constexpr int index(int row_value, int col_value) const {
    if (is_transposed) return index_in(cols, rows, col_value, row_value);
    return index_in(rows, cols, row_value, col_value);
  }
  constexpr int row_value(int index) const {
    return is_transposed ? across_value(cols, rows, index) : down_value(rows, cols, index);
  }
  constexpr int col_value(int index) const {
    return is_transposed ? down_value(cols, rows, index) : across_value(rows, cols, index);
  }
  constexpr position offset(int index) const { return {rows.offset(row_value(index)), cols.offset(col_value(index))}; }
  constexpr position warp_origin(unsigned thread) const {
    const unsigned warp = thread / lanes();
    const unsigned row = is_transposed ? warp / cols.warps : warp;
    const unsigned col = is_transposed ? warp : warp / rows.warps;
    return {static_cast<int>(row % rows.warps) * rows.warp_stride - rows.skipped,
            static_cast<int>(col % cols.warps) * cols.warp_stride - cols.skipped};
  }
  constexpr position origin(unsigned thread) const {
    const unsigned lane = thread % lanes();
    const position warp = warp_origin(thread);
    const unsigned width = across().lanes;
    const auto along = static_cast<int>(is_paired() ? lane / 4 % (width / 2) * 2 + lane % 2 : lane % width);
    const auto below = static_cast<int>(is_paired() ? lane / (2 * width) * 2 + lane / 2 % 2 : lane / width);
    return {warp.row + (is_transposed ? along : below) * rows.lane_stride,
            warp.col + (is_transposed ? below : along) * cols.lane_stride};
  }
  // In a warp, the bit of a lane that changes with bit `distance` of its place along the columns, or else the rows.
  constexpr int lane_bit(bool of_cols, int distance) const {
    if (of_cols != is_transposed) return is_paired() && distance > 1 ? 2 * distance : distance;
    return is_paired() && distance == 1 ? 2 : distance * across().lanes;
  }
  constexpr bool operator==(const tiling&) const = default;

 private:
  static constexpr int index_in(const axis& down, const axis& across, int i, int j) {
    return ((i / down.run * across.blocks + j / across.run) * down.run + i % down.run) * across.run + j % across.run;
  }
  static constexpr int down_value(const axis& down, const axis& across, int index) {
    return index / (down.run * across.run) / across.blocks * down.run + index / across.run % down.run;
  }
  static constexpr int across_value(const axis& down, const axis& across, int index) {
    return index / (down.run * across.run) % across.blocks * across.run + index % across.run;
  }
};

}  // namespace mathdx::detail
