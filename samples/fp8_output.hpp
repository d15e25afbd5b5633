// A layer whose output is fp8 with a scale for each 1 x 128 values, which is the X that block_scaled_fp8.hpp takes.
#pragma once

#include "block_scaled_fp8.hpp"

namespace sample {

// A tile is one block wide, and a warp holds whole rows of it, so finding a block's peak needs no barrier.
constexpr descriptor quantising_layer{.size = {128, scale_block, 64},
                                      .precision = {bf16, bf16, f32},
                                      .arrangement = {row_major, col_major, row_major},
                                      .with_pipeline = true,
                                      .whole_rows = true};

template <class Pipeline>
[[mathdx::matmul(mm, quantising_layer)]] __global__ void fp8_output(Pipeline p, matrix_view<float> scales) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    auto scale = acc.map([](float x) { return fabsf(x); }).reduce_rows([](float x, float y) { return fmaxf(x, y); });
    // The peak becomes 448, the greatest e4m3. The floor keeps a block of zeros from dividing by zero.
    scale.transform([](float peak) { return fmaxf(peak, 0x1p-100f) / 448; });
    scale.store(&scales(tile.row, tile.col / scale_block));
    acc.transform([](float x, float inverse) { return x * inverse; }, scale.map([](float s) { return 1 / s; }));
    acc.store(tile.c());
  });
}

inline status apply_with_fp8_output(const __nv_bfloat16* x, const __nv_bfloat16* w, __nv_fp8_e4m3* y, float* y_scales,
                                    mnk<long long> size) {
  const auto [m, n, k] = size;
  auto p = make_pipeline(matrix(x, m, k, row_major), matrix(w, k, n, col_major), matrix(y, m, n, row_major));
  return launch<fp8_output<decltype(p)>>({}, p, activation_scales(y_scales, m, n));
}

}  // namespace sample
