// The kernels for 8-bit, 32-bit, 64-bit and complex types on every GPU but sm_90.
#include "product.hpp"

namespace mathdx::detail::gemm {

void add_sm80_others(kernel_list& list) {
  constexpr descriptor real{.sm = sm_80};
  add<real, {.precision = {i8, i8, i32}, .forms = {tile_form(128, 64, 128)}}>(list);
  add<real, {.precision = {tf32, tf32, f32}, .forms = {tile_form(128, 64, 32)}}>(list);
  add<real, {.precision = {tf32x3, tf32x3, f32}, .forms = {tile_form(128, 64, 32)}}>(list);
  add<real, {.precision = f32, .forms = {tile_form(128, 64, 16)}}>(list);
  add<real, {.precision = f64, .forms = {tile_form(64, 64, 16)}}>(list);
  add<real, {.precision = f64, .forms = {tile_form(64, 64, 16)}, .mantissa_bits = most_mantissa_bits}>(list);

  constexpr descriptor pairs{.data_type = data_type::complex, .sm = sm_80};
  add<pairs, {.precision = f16, .forms = {tile_form(64, 64, 32)}}>(list);
  add<pairs, {.precision = {tf32x3, tf32x3, f32}, .forms = {tile_form(64, 64, 16)}}>(list);
  add<pairs, {.precision = f32, .forms = {tile_form(64, 64, 16)}}>(list);
  add<pairs, {.precision = f64, .forms = {tile_form(64, 32, 16)}}>(list);
}

}  // namespace mathdx::detail::gemm
