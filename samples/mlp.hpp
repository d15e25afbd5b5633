// Y = relu(X W1) W2 in one pass over X: the weights stay in shared memory, and the hidden layer in registers.
#pragma once

#include <cuda_fp16.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

// With whole rows in each warp, the sums of one layer lie where the next one needs its A.
template <int Width>
constexpr descriptor mlp_layer{.size = {128, Width, Width},
                               .precision = f16,
                               .arrangement = {row_major, col_major, row_major},
                               .block_size = 256,
                               .static_block_dim = true,
                               .whole_rows = true};

// Each block takes every gridDim.x-th band of rows. Two blocks to a multiprocessor fill each other's waits, but only
// WGMMA leaves the registers for that.
template <descriptor Layer>
[[mathdx::matmul(first, Layer)]] [[mathdx::matmul(second, Layer, {.shared = shared_b})]]
__global__ void __launch_bounds__(Layer.block_size.value, matmul_type<Layer>::sm == sm_90a ? 2 : 1)
    mlp(const __half* x, const __half* w1, const __half* w2, __half* y, long long rows) {
  const auto input = matrix(x, rows, first.k, row_major);
  const auto output = matrix(y, rows, second.n, row_major);
  const auto [sx, s1] = first.shared();
  const auto s2 = second.shared();
  copy(make_tensor(w1, first.get_layout_gmem_b()), s1);
  copy(make_tensor(w2, second.get_layout_gmem_b()), s2);
  copy(get_tile(input, first.a_dim, blockIdx.x, 0), sx);
  copy_wait();

  for (long long band = blockIdx.x; band * first.m < rows; band += gridDim.x) {
    auto hidden = first.execute(sx, s1);
    __syncthreads();
    first.copy(get_tile(input, first.a_dim, band + gridDim.x, 0), sx);  // arrives during the second layer
    hidden.transform([](float h) { return h <= 0 ? 0 : h; });
    second.execute(hidden, s2).store(get_tile(output, second.c_dim, band, 0));
    copy_wait();
  }
}

}  // namespace sample
