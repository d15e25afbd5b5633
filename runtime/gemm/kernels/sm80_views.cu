// The kernels for 4-bit weights, and for fp8 with scales for blocks, on every GPU but sm_90.
#include "view_product.hpp"

namespace mathdx::detail::gemm {

void add_sm80_views(kernel_list& list) {
  constexpr descriptor one_form{.sm = sm_80, .forms = {tile_form(64, 64, 128)}};
  add_general_weights<merge(one_form, {.precision = f16})>(list);
  add_general_weights<merge(one_form, {.precision = bf16})>(list);
  add_block_scales<merge(one_form, {.precision = {e4m3, e4m3, bf16}}), 1, true>(list);
}

}  // namespace mathdx::detail::gemm
