// Groups of rows that each meet weights of their own, with a named tile.
#pragma once

#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

namespace bench {

constexpr mathdx::descriptor expert_layer{.size = {128, 256, 64},
                                          .precision = {mathdx::bf16, mathdx::bf16, mathdx::f32},
                                          .arrangement = {mathdx::row_major, mathdx::col_major, mathdx::row_major},
                                          .with_pipeline = true};

template <mathdx::descriptor Layer>
[[mathdx::matmul(mm, Layer)]] __global__ void grouped_layer(mathdx::device_pipeline<__nv_bfloat16> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

}  // namespace bench
