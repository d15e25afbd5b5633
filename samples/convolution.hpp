// A convolution of channels-last images with a bias and a ReLU. The matrix of patches is a view, and is never stored.
#pragma once

#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

// The second form is for layers with few filters.
constexpr descriptor convolution_layer{.precision = {bf16, bf16, f32},
                                       .arrangement = {row_major, col_major, row_major},
                                       .with_pipeline = true,
                                       .forms = {tile_form(128, 128, 64, ping_pong), tile_form(128, 64, 64)}};

// A row is an output pixel, and a column a filter. The ReLU is a comparison, because fmaxf would turn a NaN into 0.
template <class Pipeline>
[[mathdx::matmul(mm, convolution_layer)]] __global__ void convolution(Pipeline p, const float* bias) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x, int /*row*/, int col) { return x + bias[col] <= 0 ? 0 : x + bias[col]; });
    acc.store(tile.c());
  });
}

// The weights go by filter, filter row, filter column and channel. Y is channels-last too.
inline status convolve(image_view<const __nv_bfloat16> x, const patch_window& window, const __nv_bfloat16* weights,
                       const float* bias, long long filters, __nv_bfloat16* y) {
  const auto a = patches(x, window);
  auto p = make_pipeline(a, matrix(weights, a.cols, filters, col_major), matrix(y, a.rows, filters, row_major));
  return launch<convolution<decltype(p)>>({}, p, bias);
}

}  // namespace sample
