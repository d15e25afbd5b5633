// What comes before attention: RMSNorm, the projection to Q, K and V, and the rotary embedding (RoPE) of Q and K.
// The normalised X never reaches memory. Its gain varies along k, so a step function applies it before the product;
// 1 / rms is the same for a whole row, so it can wait for the epilogue.
#pragma once

#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

constexpr int head_size = 128, half_head = head_size / 2;

struct rotary_embedding {
  const int* positions;   // of each token
  const float2* cos_sin;  // half_head of them for each position
  int heads;              // of Q and K together, which come before those of V
};

// A warp takes a row.
template <class T>
__global__ void find_inverse_rms(matrix_view<const T> x, float epsilon, float* inverse_rms) {
  float squares = 0;
  for (int col = threadIdx.x; col < x.cols; col += 32) {
    const float value = x(blockIdx.x, col);
    squares += value * value;
  }
  for (int distance = 16; distance > 0; distance /= 2) squares += __shfl_xor_sync(~0U, squares, distance);
  if (threadIdx.x == 0) inverse_rms[blockIdx.x] = rsqrtf(squares / x.cols + epsilon);
}

// A tile is one head wide. With whole rows, its halves can be each other's operands.
constexpr descriptor qkv_layer{.size = {128, head_size, 64},
                               .precision = {bf16, bf16, f32},
                               .arrangement = {row_major, col_major, row_major},
                               .with_pipeline = true,
                               .whole_rows = true};

// Columns i and i + half_head of a head turn together, as in Llama.
template <class Pipeline>
[[mathdx::matmul(mm, qkv_layer)]] __global__ void norm_qkv_rope(Pipeline p, const float* inverse_rms,
                                                                rotary_embedding rope) {
  const auto turned = [&](float x, float other, int row, int col) {
    const float2 angle = rope.cos_sin[rope.positions[row] * half_head + col % half_head];
    return x * angle.x + other * angle.y;
  };
  const auto epilogue = [&](auto& acc, auto tile) {
    acc.transform([&](float x, int row, int /*col*/) { return x * inverse_rms[row]; });
    if (tile.col < rope.heads * head_size) {
      auto low = slice_cols<0, half_head>(acc);
      auto high = slice_cols<half_head, half_head>(acc);
      const auto minus_high = high.map([](float x) { return -x; });
      high.transform(turned, low);
      low.transform(turned, minus_high);
    }
    acc.store(tile.c());
  };
  mm.for_each_tile(p, epilogue, [](auto& x, auto /*step*/, const auto& gain) {
    x.transform([](float value, float g) { return value * g; }, gain);
  });
}

// `inverse_rms` is room for a float for each token.
inline status project_qkv(matrix_view<const __nv_bfloat16> x, const __nv_bfloat16* gain, float epsilon,
                          matrix_view<const __nv_bfloat16> weights, const rotary_embedding& rope,
                          matrix_view<__nv_bfloat16> qkv, float* inverse_rms) {
  if (x.rows > 0) find_inverse_rms<<<x.rows, 32>>>(x, epsilon, inverse_rms);
  auto p = make_pipeline(x, weights, qkv).with_steps(matrix(gain, 1, x.cols, row_major));
  return launch<norm_qkv_rope<decltype(p)>>({}, p, inverse_rms, rope);
}

}  // namespace sample
