// The kernels for 4-bit weights beside one 16-bit type on sm_90a.
#pragma once

#include "view_product.hpp"

namespace mathdx::detail::gemm {

template <precision P>
void add_sm90_weights(kernel_list& list) {
  constexpr descriptor same{.precision = P, .sm = sm_90a};
  constexpr descriptor named{.forms = {tile_form(256, 128, 64), tile_form(128, 128, 128), tile_form(64, 128, 256),
                                       tile_form(32, 128, 256), tile_form(16, 128, 256), tile_form(8, 128, 256)}};
  add_weights<merge(same, named), 128, {.weights = MATHDX_GEMM_U4, .takes_zeros = true}>(list);
  add_weights<merge(same, named), 128, {.weights = MATHDX_GEMM_I4}>(list);
  add_general_weights<merge(same, {.forms = {tile_form(128, 128, 128), tile_form(16, 128, 256)}})>(list);
}

}  // namespace mathdx::detail::gemm
