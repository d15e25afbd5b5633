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

// A form of under 64 rows swaps its operands, which a `size` never does.
enum class tile_kind : std::uint8_t { swapped, plain, alternating };

struct one_tile {
  int rows, cols, step;
  tile_kind kind = tile_kind::plain;
};

// _tiles.py chooses among them.
constexpr one_tile tiles[] = {{8, 64, 128, tile_kind::swapped},
                              {16, 64, 128, tile_kind::swapped},
                              {32, 64, 128, tile_kind::swapped},
                              {64, 48, 128},
                              {64, 64, 128},
                              {128, 64, 64},
                              {128, 96, 64},
                              {128, 128, 64},
                              {128, 128, 64, tile_kind::alternating},
                              {128, 144, 64},
                              {128, 192, 64},
                              {128, 256, 64}};

// A negative place keeps the usual forms.
constexpr descriptor in_tile(descriptor d, int place) {
  if (place < 0) return d;
  const auto [rows, cols, step, kind] = tiles[place];
  if (kind == tile_kind::swapped) return merge(d, {.forms = {tile_form(rows, cols, step)}});
  return merge(d, {.size = {rows, cols, step}, .schedule = kind == tile_kind::alternating ? ping_pong : cooperative});
}

// At a matrix's edge `transform` waits for each load under its own condition. Few values can all be loaded at once.
template <class Accumulator>
constexpr bool has_few_values = std::remove_cvref_t<Accumulator>::size() <= 24;

// Adds value_at(row, col) to each value. Beyond the edge the nearest place inside serves.
template <class Accumulator, class Tile, class F>
__device__ void add_everywhere(Accumulator& acc, const Tile& tile, F value_at) {
  if (!acc.is_thread_active() || tile.rows <= 0 || tile.cols <= 0) return;
#pragma unroll
  for (int i = 0; i < acc.size(); ++i) {
    const auto [row, col] = acc.map_fragment_index(i);
    acc[i] += value_at(tile.row + min(max(row, 0), tile.rows - 1), tile.col + min(max(col, 0), tile.cols - 1));
  }
}

// `before` keeps the activation's argument for the backward pass. Bias, Residual and Before may each be void.
template <class T, arrangement A, arrangement B, int Tile, activation F, class Bias, class Residual, class Before,
          class Pipeline>
[[mathdx::matmul(mm, in_tile(product<T, A, B>, Tile))]]
__global__ void linear(Pipeline p, const Bias* bias, optional_matrix<const Residual> residual,
                       optional_matrix<Before> before) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    if constexpr (!std::is_void_v<Bias>) {
      const auto bias_at = [&](int /*row*/, int col) { return static_cast<float>(bias[col]); };
      if constexpr (has_few_values<decltype(acc)>) {
        add_everywhere(acc, tile, bias_at);
      } else {
        acc.transform([&](float x, int row, int col) { return x + bias_at(row, col); });
      }
    }
    if constexpr (!std::is_void_v<Before>) acc.store(tile.of(before));
    if constexpr (F != activation::none) acc.transform([](float x) { return activate<F>(x); });
    if constexpr (!std::is_void_v<Residual>) {
      if constexpr (has_few_values<decltype(acc)>) {
        add_everywhere(acc, tile, [&](int row, int col) { return static_cast<float>(residual(row, col)); });
      } else {
        acc.transform([](float x, Residual r) { return x + static_cast<float>(r); }, tile.of(residual));
      }
    }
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
