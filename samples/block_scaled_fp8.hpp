// An fp8 layer with a scale for each 1 x 128 values of X, and for each 128 x 128 of W.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

constexpr int scale_block = 128;

constexpr long long blocks_in(long long extent) { return (extent + scale_block - 1) / scale_block; }

// Column-major, so that the scales which one step along k needs lie together.
template <class Float>
matrix_view<Float> activation_scales(Float* scales, long long rows, long long cols) {
  return matrix(scales, rows, blocks_in(cols), col_major);
}

// A form for many rows, and one for few. Before sm_89 fp8 runs on FMA.
constexpr descriptor block_scaled_layer{.precision = {e4m3, e4m3, f32},  // NOLINT(mathdx-slow-path)
                                        .arrangement = {row_major, col_major, row_major},
                                        .with_pipeline = true,
                                        .forms = {tile_form(128, 128, 128), tile_form(16, 64, 256)}};

// The pipeline scales the partial sums, so the epilogue gets the finished product.
template <class Pipeline>
[[mathdx::matmul(mm, block_scaled_layer)]] __global__ void block_scaled(Pipeline p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

struct scaled_values {
  const __nv_fp8_e4m3* values;
  const float* scales;
};

// X is row-major. W and its scales are column-major.
inline auto block_scaled_pipeline(scaled_values x, scaled_values w, __nv_bfloat16* y, mnk<long long> size) {
  const auto [m, n, k] = size;
  const auto w_scales = matrix(w.scales, blocks_in(k), blocks_in(n), col_major);
  return make_pipeline(matrix(x.values, m, k, row_major).scaled<1, scale_block>(activation_scales(x.scales, m, k)),
                       matrix(w.values, k, n, col_major).scaled<scale_block, scale_block>(w_scales),
                       matrix(y, m, n, row_major));
}

}  // namespace sample
