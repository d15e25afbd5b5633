// The kernels for 32-bit, 64-bit and complex types on sm_90a.
#include "product.hpp"

namespace mathdx::detail::gemm {

void add_sm90_wide(kernel_list& list) {
  constexpr descriptor real{.sm = sm_90a};
  add<real, {.precision = {tf32, tf32, f32},
             .forms = {tile_form(128, 256, 32), tile_form(128, 128, 32), tile_form(64, 128, 32)}}>(list);
  add<real, {.precision = {tf32x3, tf32x3, f32}, .forms = {tile_form(128, 128, 32), tile_form(64, 64, 32)}}>(list);
  add<real, {.precision = f32, .forms = {tile_form(128, 128, 32)}}>(list);
  add<real, {.precision = f64, .forms = {tile_form(128, 64, 16)}}>(list);
  add<real, {.precision = f64, .forms = {tile_form(128, 64, 16)}, .mantissa_bits = most_mantissa_bits}>(list);

  constexpr descriptor pairs{.data_type = data_type::complex, .sm = sm_90a};
  add<pairs, {.precision = f16, .forms = {tile_form(128, 64, 32)}}>(list);
  add<pairs, {.precision = {tf32x3, tf32x3, f32}, .forms = {tile_form(128, 64, 16)}}>(list);
  add<pairs, {.precision = f32, .forms = {tile_form(128, 64, 16)}}>(list);
  add<pairs, {.precision = f64, .forms = {tile_form(64, 64, 16)}}>(list);
}

}  // namespace mathdx::detail::gemm
