// fp8 layers, whose few bits need scales: one for each row and column, or one for each 128 values along k.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

using fp8_pipeline = device_pipeline<__nv_fp8_e4m3, __nv_fp8_e4m3, __nv_bfloat16>;

constexpr descriptor fp8_tile{.size = {128, 128, 128},
                              .precision = {e4m3, e4m3, f32},
                              .arrangement = {row_major, col_major, row_major},
                              .fast_accumulation = true,
                              .with_pipeline = true};

// One team's long epilogue runs while the other team multiplies.
constexpr descriptor scaled_layer = merge(fp8_tile, {.schedule = ping_pong});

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

constexpr descriptor block_scaled_layer = merge(fp8_tile, {.cluster = {1, 1}, .split_k = 1});

// For step s along k, row i of X has the scale x_scales[s * m + i], and W's j-th 128 columns w_scales[j * steps + s].
template <descriptor Layer>
[[mathdx::matmul(mm, Layer)]]  // NOLINT(mathdx-slow-path)
__global__ void block_scaled(fp8_pipeline p, const float* x_scales, const float* w_scales) {
  const int down = (p.m() + mm.m - 1) / mm.m;
  const int across = (p.n() + mm.n - 1) / mm.n;
  auto t = mm.get_tile(p, 0, 0);
  for (int index = blockIdx.x; index < down * across; index += gridDim.x) {
    t.reset_tile(index % down, index / down);
    const int steps = t.k_steps();
    auto acc = mm.get_accumulator();
    auto next = mm.make_row_vector(0.f);
    float next_w = 0;
    const auto fetch_scales = [&](int step) {
      if (step == steps) return;
      next.load(x_scales + step * p.m() + t.row, p.m() - t.row);
      next_w = w_scales[t.col / 128 * steps + step];
    };
    fetch_scales(0);
    for (int step = 0; step < steps; ++step) {
      auto scales = next;
      scales.transform([&](float scale) { return scale * next_w; });
      fetch_scales(step + 1);  // a step ahead, because a load takes longer than a step
      auto part = mm.get_accumulator();
      t.execute(part, 1);
      acc.transform([](float sum, float x, float scale) { return sum + x * scale; }, part, scales);
    }
    acc.store(t.c());
  }
}

}  // namespace sample
