// An fp8 layer, whose few bits need scales: one for each row and column. For scales along k, see block_scaled_fp8.hpp.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

using fp8_pipeline = device_pipeline<__nv_fp8_e4m3, __nv_fp8_e4m3, __nv_bfloat16>;

// With ping_pong, one team's long epilogue runs while the other team multiplies.
constexpr descriptor scaled_layer{.size = {128, 128, 128},
                                  .precision = {e4m3, e4m3, f32},
                                  .arrangement = {row_major, col_major, row_major},
                                  .fast_accumulation = true,
                                  .with_pipeline = true,
                                  .schedule = ping_pong};

struct layer_terms {
  const float* row_scales;
  const float* col_scales;
  const float* bias;
  matrix_view<const __nv_bfloat16> residual;
};

__device__ inline float gelu(float x) {
  const float half = 0.5f * x;
  return half + half * fast_tanh(x * (0.7978845608f + 0.0356774081f * x * x));
}

// Y = gelu(row scale * column scale * X W + bias) + residual. Before sm_89 fp8 runs on FMA.
template <descriptor Layer>
[[mathdx::matmul(mm, Layer)]]  // NOLINT(mathdx-slow-path)
__global__ void scaled(fp8_pipeline p, layer_terms terms) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x, int row, int col) {
      return gelu(x * terms.row_scales[row] * terms.col_scales[col] + terms.bias[col]);
    });
    acc.transform([](float x, __nv_bfloat16 r) { return x + __bfloat162float(r); }, tile.of(terms.residual));
    acc.store(tile.c());
  });
}

}  // namespace sample
