// The kernels for 8-bit, 32-bit, 64-bit and complex types on sm_90a.
#include <cuda_fp8.h>

#include "product.hpp"

namespace mathdx::detail::gemm {

void add_sm90_others(kernel_list& list) {
  constexpr descriptor bytes{.size = {128, 128, 128}, .sm = sm_90a};
  add<bytes, {.precision = {e4m3, e4m3, bf16}}>(list);
  add<bytes, {.precision = {e4m3, e4m3, f16}}>(list);
  add<bytes, {.precision = {e4m3, e4m3, f32}}>(list);
  add<bytes, {.precision = e4m3}>(list);
  add<bytes, {.precision = {e4m3, e5m2, bf16}}>(list);
  add<bytes, {.precision = {e5m2, e4m3, bf16}}>(list);
  add<bytes, {.precision = {e4m3, e4m3, bf16}, .fast_accumulation = true, .schedule = ping_pong}>(list);
  add<bytes, {.precision = {i8, i8, i32}}>(list);

  constexpr descriptor real{.sm = sm_90a};
  add<real, {.size = {128, 128, 32}, .precision = {tf32, tf32, f32}}>(list);
  add<real, {.size = {128, 128, 32}, .precision = f32}>(list);
  add<real, {.size = {128, 64, 16}, .precision = f64}>(list);

  constexpr descriptor pairs{.data_type = data_type::complex, .sm = sm_90a};
  add<pairs, {.size = {128, 64, 32}, .precision = f16}>(list);
  add<pairs, {.size = {128, 64, 16}, .precision = f32}>(list);
  add<pairs, {.size = {64, 64, 16}, .precision = f64}>(list);
}

}  // namespace mathdx::detail::gemm
