#include <cuda_fp8.h>

#include "kernel_calls.hpp"

namespace bench {
namespace {

template <class Input, precision Sum, class Output>
[[mathdx::matmul(mm, {.precision = {precision_of<Input>, precision_of<Input>, Sum},
                      .arrangement = {row_major, col_major, row_major},
                      .with_pipeline = true})]]
__global__ void product(device_pipeline<Input, Input, Output> p, const float* /*bias*/) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

template <class Input, precision Sum, class Output>
formed_kernel product_kernel() {
  return kernel_calls<product<Input, Sum, Output>, Input, Output>::all();
}

}  // namespace

formed_kernel eight_bit_kernel(format input) {
  return input == format::e4m3 ? product_kernel<__nv_fp8_e4m3, f32, __nv_bfloat16>()
                               : product_kernel<std::int8_t, i32, std::int32_t>();
}

}  // namespace bench
