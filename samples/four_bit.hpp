// A layer with f16 activations and 4-bit weights (W4A16), from a GPTQ or an AWQ checkpoint.
// A weight is (stored - zero) * scale, where each column has a zero and a scale for each 128 values along k.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

constexpr int weights_per_group = 128;

// k is a multiple of 128, and n of 8.
struct four_bit_weights {
  uint4x2* values;       // k x n, column-major, which is the order that the product decodes fastest
  uint4x2* zeros;        // k / 128 x n, row-major
  const __half* scales;  // the same, as both checkpoints have them
  long long k, n;
};

__device__ inline int nibble(std::uint32_t word, long long place) { return (word >> 4 * place) & 15; }

// The original format, which stores each zero less one. Without act-order, so that a group's rows lie together.
struct gptq_checkpoint {
  const std::uint32_t* qweight;  // k / 8 x n
  const std::uint32_t* qzeros;   // k / 128 x n / 8
  long long n;

  __device__ int weight(long long row, long long col) const { return nibble(qweight[row / 8 * n + col], row % 8); }
  __device__ int zero(long long group, long long col) const {
    return (nibble(qzeros[(group * n + col) / 8], col % 8) + 1) % 16;
  }
};

// From its low end, a word holds the columns 0, 2, 4, 6, 1, 3, 5, 7.
struct awq_checkpoint {
  const std::uint32_t* qweight;  // k x n / 8
  const std::uint32_t* qzeros;   // k / 128 x n / 8
  long long n;

  __device__ static int place(long long col) { return col % 8 / 2 + col % 2 * 4; }
  __device__ int weight(long long row, long long col) const { return nibble(qweight[(row * n + col) / 8], place(col)); }
  __device__ int zero(long long group, long long col) const {
    return nibble(qzeros[(group * n + col) / 8], place(col));
  }
};

// A thread writes one byte of values, and the first threads one of zeros too.
template <class Checkpoint>
__global__ void reorder_nibbles(Checkpoint from, four_bit_weights to) {
  const auto pair = [](int low, int high) { return uint4x2{static_cast<std::uint8_t>(low | high << 4)}; };
  const long long first = 2 * (1LL * blockIdx.x * blockDim.x + threadIdx.x);
  if (first < to.k * to.n) {
    const long long row = first % to.k, col = first / to.k;
    to.values[first / 2] = pair(from.weight(row, col), from.weight(row + 1, col));
  }
  if (first < to.k / weights_per_group * to.n) {
    const long long group = first / to.n, col = first % to.n;
    to.zeros[first / 2] = pair(from.zero(group, col), from.zero(group, col + 1));
  }
}

// Once, when the model is loaded.
template <class Checkpoint>
cudaError_t load_weights(const Checkpoint& from, const four_bit_weights& to) {
  reorder_nibbles<<<to.k * to.n / 2 / 256 + 1, 256>>>(from, to);
  return cudaGetLastError();
}

// Forms that are all 128 wide decode the weights in registers on sm_90a, as the usual ones do.
constexpr descriptor four_bit_layer{
    .precision = {f16, f16, f32},
    .arrangement = {row_major, col_major, row_major},
    .with_pipeline = true,
    .forms = {tile_form(256, 128, 64), tile_form(128, 128, 128), tile_form(64, 128, 128), tile_form(16, 128, 256)}};

// The pipeline's type says how the weights are decoded, so the kernel is that of any other product.
template <class Pipeline>
[[mathdx::matmul(mm, four_bit_layer)]] __global__ void four_bit(Pipeline p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

inline status apply_four_bit(const __half* x, const four_bit_weights& w, __half* y, long long m) {
  const long long groups = w.k / weights_per_group;
  const auto weights = matrix(w.values, w.k, w.n, col_major)
                           .scaled<weights_per_group, 1>(matrix(w.scales, groups, w.n, row_major),
                                                         matrix(w.zeros, groups, w.n, row_major));
  auto p = make_pipeline(matrix(x, m, w.k, row_major), weights, matrix(y, m, w.n, row_major));
  return launch<four_bit<decltype(p)>>({}, p);
}

}  // namespace sample
