// The suggested shared-memory layout as a plain value: the one that TMA writes and that WGMMA and ldmatrix read.
#pragma once

#include <mathdx/core/architecture.hpp>
#include <mathdx/core/arithmetic.hpp>
#include <mathdx/layout/extents.hpp>

namespace mathdx::detail {

// A line is a row of a row-major tile, or a column of a column-major one. Lines are cut into panels of 128, 64, 32
// or 16 bytes, stored panel after panel. In a panel, a line's 16-byte chunks are permuted so that the same chunk
// of eight consecutive lines falls in eight different groups of banks.
//
// A row-major 64x128 f16 tile has two panels of 64 lines. Element (3, 72) is in panel 1, line 3, chunk 1, which is
// stored as chunk 1 xor 3 = 2. Its offset is 64 * 64 + 3 * 64 + 2 * 8.
struct swizzle {
  int rows = 1, cols = 1;
  arrangement order = row_major;
  int value_bytes = 1;
  int panel_bytes = max_vector_bytes;

  constexpr int lines() const { return round_up(order == row_major ? rows : cols, 8); }
  constexpr int panel_values() const { return panel_bytes / value_bytes; }
  constexpr int panels() const { return ceil_div(order == row_major ? cols : rows, panel_values()); }
  constexpr long long panel_stride_bytes() const { return static_cast<long long>(lines()) * panel_bytes; }
  constexpr long long bytes() const { return panels() * panel_stride_bytes(); }
  // The hardware takes the permutation from address bits, so a tile must start on a whole period.
  constexpr int period_bytes() const { return 8 * panel_bytes; }
  constexpr swizzle transposed() const { return {cols, rows, flipped(order), value_bytes, panel_bytes}; }
  constexpr bool operator==(const swizzle&) const = default;
};

constexpr swizzle make_swizzle(int rows, int cols, arrangement order, int value_bytes) {
  const long long line_bytes = static_cast<long long>(order == row_major ? cols : rows) * value_bytes;
  return {rows, cols, order, value_bytes, power_of_two_in(round_up(line_bytes, max_vector_bytes), 128)};
}

}  // namespace mathdx::detail
