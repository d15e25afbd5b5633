// The kernels for the commonest 8-bit products on sm_90a, which have all the usual forms.
#include <cuda_fp8.h>

#include "product.hpp"

namespace mathdx::detail::gemm {

void add_sm90_8_bit(kernel_list& list) {
  constexpr descriptor bytes{.sm = sm_90a, .forms = {tile_form(128, 128, 128)}};
  constexpr descriptor fp8 = merge(bytes, {.precision = {e4m3, e4m3, bf16}});
  constexpr descriptor fast{.fast_accumulation = true, .forms = {tile_form(128, 128, 128, ping_pong)}};
  add_usual_and_named<fp8>(list);
  add_usual_and_named<fp8, fast>(list);
  add_usual_and_named<bytes, {.precision = {i8, i8, i32}}>(list);
}

}  // namespace mathdx::detail::gemm
