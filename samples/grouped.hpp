// A mixture of experts in one launch: each group of rows meets its own weights, and only the device knows the groups.
#pragma once

#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

constexpr descriptor expert_layer{.size = {128, 256, 64},
                                  .precision = {bf16, bf16, f32},
                                  .arrangement = {row_major, col_major, row_major},
                                  .with_pipeline = true};

// Nothing in the kernel speaks of groups. An epilogue that needs the expert has it in tile.batch.
template <descriptor Layer>
[[mathdx::matmul(mm, Layer)]] __global__ void experts(device_pipeline<__nv_bfloat16> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

// Expert g takes rows offsets[g] to offsets[g + 1] of X. The weights lie one after another.
template <descriptor Layer = expert_layer>
status apply_experts(const __nv_bfloat16* x, const __nv_bfloat16* weights, __nv_bfloat16* y, mnk<long long> size,
                     int count, const int* offsets) {
  const auto [m, n, k] = size;
  return launch<experts<Layer>>({}, make_pipeline(matrix(x, m, k, row_major).grouped(count, offsets),
                                                  matrix(weights, k, n, col_major).batched(count, k * n),
                                                  matrix(y, m, n, row_major).grouped(count, offsets)));
}

}  // namespace sample
