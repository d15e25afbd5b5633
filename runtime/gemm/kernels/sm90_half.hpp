// The kernels for one 16-bit type and one order of A on sm_90a.
#pragma once

#include "product.hpp"

namespace mathdx::detail::gemm {

template <precision P, arrangement A>
void add_sm90_half(kernel_list& list) {
  constexpr descriptor same{.precision = P, .sm = sm_90a};
  // These forms share two K loops and one epilogue, which keeps the build short.
  constexpr descriptor wide{
      .precision = {P, P, f32},
      .sm = sm_90a,
      .forms = {tile_form(128, 256, 64), tile_form(128, 128, 64), tile_form(64, 256, 64), tile_form(64, 128, 64)}};
  if constexpr (A == row_major) {
    constexpr descriptor named{.forms = {tile_form(128, 256, 64), tile_form(128, 192, 64), tile_form(128, 160, 64),
                                         tile_form(128, 128, 64, ping_pong), tile_form(128, 96, 64),
                                         tile_form(64, 128, 128), tile_form(64, 96, 128), tile_form(64, 64, 128),
                                         tile_form(32, 64, 128), tile_form(16, 64, 256), tile_form(8, 64, 256)}};
    add_usual_and_named<same, named>(list);
    add<wide, {.forms = {tile_form(128, 256, 64), tile_form(128, 128, 64), tile_form(64, 256, 64),
                         tile_form(64, 128, 64), tile_form(16, 64, 128)}}>(list);
  } else {
    add<same, {.arrangement = {A, col_major, row_major}}>(list);
    add<wide, {.arrangement = {A, col_major, row_major}}>(list);
  }
  constexpr descriptor along_n{.arrangement = {A, row_major, row_major}};
  add_usual_and_named<merge(same, along_n), {.forms = {tile_form(128, 128, 64, ping_pong)}}>(list);
  add<wide, along_n>(list);
}

}  // namespace mathdx::detail::gemm
