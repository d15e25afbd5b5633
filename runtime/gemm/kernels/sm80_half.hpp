// The kernels for one 16-bit type on every GPU but sm_90.
#pragma once

#include "product.hpp"

namespace mathdx::detail::gemm {

template <descriptor Family>
void add_other_orders(kernel_list& list) {
  add<Family, {.arrangement = {row_major, row_major, row_major}}>(list);
  add<Family, {.arrangement = {col_major, col_major, row_major}}>(list);
  add<Family, {.arrangement = {col_major, row_major, row_major}}>(list);
}

// Without WGMMA each form has an epilogue of its own, so they are few.
template <precision P>
void add_sm80_half(kernel_list& list) {
  constexpr descriptor same{.precision = P, .sm = sm_80, .forms = {tile_form(128, 128, 64)}};
  add<same, {.forms = {tile_form(128, 128, 64), tile_form(16, 64, 128)}}>(list);
  add_other_orders<same>(list);

  constexpr descriptor wide{.precision = {P, P, f32}, .sm = sm_80, .forms = {tile_form(128, 64, 64)}};
  add<wide>(list);
  add_other_orders<wide>(list);
}

}  // namespace mathdx::detail::gemm
