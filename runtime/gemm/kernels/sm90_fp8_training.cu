// The training kernels for fp8 on sm_90a: activations and weights in e4m3, and gradients in e5m2.
#include <cuda_fp8.h>

#include "training_product.hpp"

namespace mathdx::detail::gemm {

// Beside a wider form, one of 128 columns would be a quarter slower.
template <descriptor Types>
void add_promoting(kernel_list& list) {
  add_training<Types, {.forms = {tile_form(128, 256, 128)}}>(list);
  add_training<Types, {.forms = {tile_form(128, 128, 128), tile_form(64, 128, 128)}}>(list);
}

void add_sm90_fp8_training(kernel_list& list) {
  constexpr descriptor fast{.fast_accumulation = true,
                            .forms = {tile_form(128, 256, 128), tile_form(128, 128, 128, ping_pong)}};
  add_promoting<{.precision = {e4m3, e4m3, bf16}}>(list);
  add_promoting<{.precision = e4m3}>(list);
  add_promoting<{.precision = {e5m2, e4m3, bf16}}>(list);
  add_training<fast, {.precision = {e4m3, e4m3, bf16}}>(list);
  add_training<fast, {.precision = e4m3}>(list);
}

}  // namespace mathdx::detail::gemm
