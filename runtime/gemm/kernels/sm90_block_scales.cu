// The kernels for fp8 with scales for blocks on sm_90a.
#include "view_product.hpp"

namespace mathdx::detail::gemm {

void add_sm90_block_scales(kernel_list& list) {
  constexpr descriptor e4m3_pair{.precision = {e4m3, e4m3, bf16}, .sm = sm_90a};
  // The usual forms of 256 columns would spill.
  constexpr descriptor named{.forms = {tile_form(128, 192, 128), tile_form(128, 128, 128), tile_form(64, 128, 128),
                                       tile_form(64, 64, 128), tile_form(32, 64, 256), tile_form(16, 64, 256)}};
  add_block_scales<merge(e4m3_pair, named), 128, false>(list);
  add_block_scales<merge(e4m3_pair, {.forms = {tile_form(128, 128, 128), tile_form(16, 64, 256)}}), 1, true>(list);

  // Gradients are in e5m2, and have many rows.
  constexpr descriptor with_e5m2{.sm = sm_90a, .forms = {tile_form(128, 128, 128)}};
  add_block_scales<merge(with_e5m2, {.precision = {e4m3, e5m2, bf16}}), 1, true>(list);
  add_block_scales<merge(with_e5m2, {.precision = {e5m2, e4m3, bf16}}), 1, true>(list);
}

}  // namespace mathdx::detail::gemm
