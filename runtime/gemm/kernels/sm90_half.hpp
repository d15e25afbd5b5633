// The kernels for one 16-bit type on sm_90a.
#pragma once

#include "product.hpp"

namespace mathdx::detail::gemm {

template <precision P>
void add_sm90_half(kernel_list& list) {
  // With this many widths, some tile nearly fills the last wave.
  constexpr descriptor same{.precision = P, .sm = sm_90a};
  add<same, {.size = {128, 256, 64}}>(list);
  add<same, {.size = {128, 192, 64}}>(list);
  add<same, {.size = {128, 160, 64}}>(list);
  add<same, {.size = {128, 128, 64}, .schedule = ping_pong}>(list);
  add<same, {.size = {128, 96, 64}}>(list);
  add<same, {.size = {64, 128, 128}}>(list);
  add<same, {.size = {64, 96, 128}}>(list);
  add<same, {.size = {64, 64, 128}}>(list);

  // WGMMA's n may be as small as 8, so a few tokens go there and the weights on m.
  constexpr descriptor narrow = merge(same, {.arrangement = {row_major, col_major, col_major}});
  add<narrow, {.size = {64, 8, 256}}>(list);
  add<narrow, {.size = {64, 16, 256}}>(list);
  add<narrow, {.size = {64, 32, 128}}>(list);

  constexpr descriptor square = merge(same, {.size = {128, 128, 64}, .schedule = ping_pong});
  add<square, {.arrangement = {row_major, row_major, row_major}}>(list);
  add<square, {.arrangement = {col_major, row_major, row_major}}>(list);
  add<same, {.size = {128, 128, 64}, .precision = {P, P, f32}}>(list);
}

}  // namespace mathdx::detail::gemm
