// A gated (SwiGLU) layer, Y = silu(X Wg) * (X Wu): X is loaded once for both products, and neither reaches memory.
#pragma once

#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

constexpr descriptor gated_layer{.size = {128, 128, 64},
                                 .precision = {bf16, bf16, f32},
                                 .arrangement = {row_major, col_major, row_major},
                                 .with_pipeline = true,
                                 .b_operands = 2};

// The pipeline is make_pipeline(X, Wg, Wu, Y).
template <descriptor Layer>
[[mathdx::matmul(mm, Layer)]] __global__ void gated(device_pipeline<__nv_bfloat16> p) {
  mm.for_each_tile(p, [](auto& gate, auto& up, auto tile) {
    up.transform([](float u, float g) { return u * __fdividef(g, 1 + __expf(-g)); }, gate);
    up.store(tile.c());
  });
}

}  // namespace sample
