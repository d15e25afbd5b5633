// The other fp8 kernels on sm_90a. Each pair has one that stores f32, from which a second pass makes any type.
#include <cuda_fp8.h>

#include "product.hpp"

namespace mathdx::detail::gemm {

void add_sm90_other_fp8(kernel_list& list) {
  constexpr descriptor e4m3_pair{.sm = sm_90a,
                                 .forms = {tile_form(128, 128, 128), tile_form(64, 128, 128), tile_form(16, 64, 256)}};
  add<e4m3_pair, {.precision = {e4m3, e4m3, f16}}>(list);
  add<e4m3_pair, {.precision = {e4m3, e4m3, f32}}>(list);
  add<e4m3_pair, {.precision = e4m3}>(list);

  // Beside a wider form, one of 128 columns would be a quarter slower.
  constexpr descriptor to_e4m3{.precision = e4m3, .sm = sm_90a};
  add<to_e4m3, {.forms = {tile_form(128, 256, 128)}}>(list);
  add<to_e4m3, {.fast_accumulation = true, .forms = {tile_form(128, 128, 128, ping_pong)}}>(list);

  // Gradients are in e5m2, and have many rows.
  constexpr descriptor with_e5m2{.sm = sm_90a, .forms = {tile_form(128, 128, 128), tile_form(64, 128, 128)}};
  add<with_e5m2, {.precision = {e4m3, e5m2, bf16}}>(list);
  add<with_e5m2, {.precision = {e4m3, e5m2, f32}}>(list);
  add<with_e5m2, {.precision = {e5m2, e4m3, bf16}}>(list);
  add<with_e5m2, {.precision = {e5m2, e4m3, f32}}>(list);
  add<with_e5m2, {.precision = {e5m2, e5m2, bf16}}>(list);
  add<with_e5m2, {.precision = {e5m2, e5m2, f32}}>(list);
}

}  // namespace mathdx::detail::gemm
