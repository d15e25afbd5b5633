// The suggested shared-memory layout as a plain value: the one that TMA writes and that WGMMA and ldmatrix read.
#pragma once

#include <mathdx/core/architecture.hpp>
#include <mathdx/core/arithmetic.hpp>
#include <mathdx/layout/extents.hpp>

namespace mathdx::detail {

// A row-major tile is cut into panels that are 128, 64, 32 or 16 bytes wide, and stored panel after panel. In a panel,
// a row's 16-byte chunks are permuted so that the same chunk of eight consecutive rows falls in eight different groups
// of banks. A column-major tile is the transpose. As for TMA, the contiguous dimension is the inner one, and the other
// the outer.
//
// A row-major 64x128 f16 tile has two panels of 64 rows. Element (3, 72) is in panel 1, row 3, chunk 1, which is
// stored as chunk 1 xor 3 = 2. Its offset is 64 * 64 + 3 * 64 + 2 * 8.
struct swizzle {
  int rows = 1, cols = 1;
  arrangement order = row_major;
  int value_bytes = 1;
  int panel_bytes = max_vector_bytes;

  constexpr int outer_count() const { return round_up(order == row_major ? rows : cols, 8); }
  constexpr int panel_values() const { return panel_bytes / value_bytes; }
  constexpr int panels() const { return ceil_div(order == row_major ? cols : rows, panel_values()); }
  constexpr long long panel_stride_bytes() const { return static_cast<long long>(outer_count()) * panel_bytes; }
  constexpr long long bytes() const { return panels() * panel_stride_bytes(); }
  // The hardware takes the permutation from address bits, so a tile must start on a whole period.
  constexpr int period_bytes() const { return 8 * panel_bytes; }
  constexpr swizzle transposed() const { return {cols, rows, flipped(order), value_bytes, panel_bytes}; }
  constexpr bool operator==(const swizzle&) const = default;
};

constexpr swizzle make_swizzle(int rows, int cols, arrangement order, int value_bytes) {
  const long long inner_bytes = static_cast<long long>(order == row_major ? cols : rows) * value_bytes;
  return {rows, cols, order, value_bytes, power_of_two_in(round_up(inner_bytes, max_vector_bytes), 128)};
}

}  // namespace mathdx::detail
