// y = activation(x w + bias) + residual, where w may be a view of 4-bit weights.
#include <cstdint>

#include "product.hpp"

enum class activation : std::uint8_t { none, relu, gelu, gelu_tanh, silu };

template <activation F>
__device__ float activate(float x) {
  if constexpr (F == activation::relu) return x <= 0 ? 0 : x;  // fmaxf would turn a NaN into 0
  if constexpr (F == activation::gelu) return 0.5F * x * (1 + erff(0.70710678F * x));
  if constexpr (F == activation::gelu_tanh) return times_sigmoid(x, x * (2.3022082F + 0.10294324F * x * x));
  if constexpr (F == activation::silu) return silu(x);
  return x;
}

// Into the L2 cache, by the whole grid. A short product would else wait for memory twice, once in its epilogue.
template <class T>
__device__ void prefetch(const T* values, long long count) {
  constexpr int in_sector = 32 / sizeof(T);
  const long long first = (1LL * threadIdx.x * gridDim.x + blockIdx.x) * in_sector;
  if (first < count) asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(values + first)));
}

// `before` keeps the activation's argument for the backward pass. Bias, Residual and Before may each be void.
template <class T, arrangement A, arrangement B, activation F, class Bias, class Residual, class Before, class Pipeline>
[[mathdx::matmul(mm, product<T, A, B>)]]
__global__ void linear(Pipeline p, const Bias* bias, optional_matrix<const Residual> residual,
                       optional_matrix<Before> before) {
  if constexpr (!std::is_void_v<Bias>) prefetch(bias, p.n());
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    if constexpr (!std::is_void_v<Bias>)
      acc.transform([&](float x, int /*row*/, int col) { return x + static_cast<float>(bias[col]); });
    if constexpr (!std::is_void_v<Before>) acc.store(tile.of(before));
    if constexpr (F != activation::none) acc.transform([](float x) { return activate<F>(x); });
    if constexpr (!std::is_void_v<Residual>)
      acc.transform([](float x, Residual r) { return x + static_cast<float>(r); }, tile.of(residual));
    acc.store(tile.c());
  });
}

// A block decodes one row of `packed`, rounding as the product does.
template <class T, class Scale>
__global__ void decode_weights(matrix_view<const std::uint8_t> packed, matrix_view<const Scale> scales,
                               matrix_view<const Scale> zeros, matrix_view<T> decoded) {
  const int row = blockIdx.x, pairs_in_group = packed.cols / scales.rows;
  for (int pair = threadIdx.x; pair < packed.cols; pair += blockDim.x) {
    const auto scale = static_cast<float>(scales(pair / pairs_in_group, row));
    const auto zero = static_cast<float>(zeros(pair / pairs_in_group, row));
    const int both = packed(row, pair);
    decoded(row, 2 * pair) = static_cast<T>((static_cast<float>(both & 15) - zero) * scale);
    decoded(row, 2 * pair + 1) = static_cast<T>((static_cast<float>(both >> 4) - zero) * scale);
  }
}
