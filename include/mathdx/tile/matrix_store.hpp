// Stores 16-bit values to a suggested layout by stmatrix, which takes a quarter of the instructions and addresses.
#pragma once

#include <mathdx/tile/traded_store.hpp>

namespace mathdx::detail {

template <class Layout, class Tensor>
constexpr bool stores_matrices() {
  using to = typename Tensor::layout_type;
  constexpr tiling tiles = Layout::tiles;
  return target_has<capability::stmatrix> && to::swizzled && !to::bounded && !to::planar &&
         to::form.former_along == 0 && to::may_have_runs(8) && format_stored<Tensor>.bytes() == 2 &&
         !format_stored<Tensor>.complex && tiles.rows.step == 8 && !tiles.is_transposed && !tiles.overhangs() &&
         tiles.cols.blocks % 2 == 0;
}

// Each instruction takes 16 rows and 16 columns, and each lane gives the address of 8 values.
template <class Layout, class Tensor, class Value>
MATHDX_DEVICE void write_matrices(const Tensor& t, Value value_at) {
  constexpr bool by_rows = Tensor::layout_type::order == row_major;
  // Or a loop would hold a register for each address.
  unsigned rank = Layout::threads::rank();
  ptx::pin(rank);
  const auto lane = static_cast<int>(rank % warp_threads);
  const position warp = Layout::origin_of(rank / warp_threads * warp_threads);
  const position own{warp.row + lane / 8 % 2 * 8 + (by_rows ? lane % 8 : 0),
                     warp.col + lane / 16 * 8 + (by_rows ? 0 : lane % 8)};
  MATHDX_UNROLL
  for (int i = 0; i < Layout::row_values; i += 2) {
    MATHDX_UNROLL
    for (int j = 0; j < Layout::col_values; j += 4) {
      unsigned words[4];
      MATHDX_UNROLL
      for (int nth = 0; nth < 4; ++nth)
        words[nth] = packed_pair<Tensor>(value_at, Layout::index(i + nth % 2, j + nth / 2 * 2));
      const unsigned offset = 2 * t.layout()(own.row + Layout::row_offset(i), own.col + Layout::col_offset(j));
      ptx::stmatrix<!by_rows>(shared_address(t.data()) + offset, words);
    }
  }
}

}  // namespace mathdx::detail
