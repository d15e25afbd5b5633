// The one kernel from which the catalogue is instantiated.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <mathdx/mathdx.hpp>

#include "catalogue.hpp"
#include "epilogue.hpp"

namespace mathdx::detail::gemm {

// Integers are scaled in 64 bits, so that only the final narrowing saturates.
template <class Stored, class Accumulator, class Tile>
MATHDX_DEVICE void scale_and_add_c(Accumulator& acc, const Tile& tile, const epilogue& steps) {
  using value = typename Accumulator::value_type;
  using scale = std::conditional_t<std::is_integral_v<value>, long long, value>;
  auto alpha = factor_as<scale>(steps.alpha);
  if constexpr (std::is_same_v<value, float>) alpha *= scale_at(steps.a_scale) * scale_at(steps.b_scale);
  if (steps.reads_c && acc.is_thread_active()) {
    auto beta = factor_as<scale>(steps.beta);
    if constexpr (is_fp8(precision_of<Stored>)) beta *= scale_at(steps.c_scale);
    // Not by `transform`, which holds all of the thread's C at once: beside 128 accumulators there is no room for that.
    // The pin keeps the compiler from doing the same.
    const auto blend = [&](int i, auto c) MATHDX_LAMBDA {
      acc[i] = convert<value>(alpha * acc[i] + beta * convert<scale>(c));
      if constexpr (sizeof(value) == 4) ptx::pin(acc[i]);
    };
    read_values<typename Accumulator::register_layout>(tile.of(steps.c.as<const Stored>()), blend);
  } else {
    MATHDX_UNROLL
    for (int i = 0; i < acc.size(); ++i) acc[i] = convert<value>(alpha * acc[i]);
  }
}

template <class Accumulator, class Vector, class Stored>
MATHDX_DEVICE void add_bias(Accumulator& acc, Vector values, const Stored* bias, long long inside) {
  // Past the edge the last value serves, which spares a branch for each load.
  using map = typename Vector::vector_map;
  const int last = static_cast<int>(inside) - 1 - map::first();
  bias += map::first();
  MATHDX_UNROLL
  for (int i = 0; i < values.size(); ++i) values[i] = convert<float>(bias[lesser(map::offset(i), last)]);
  MATHDX_UNROLL
  for (int i = 0; i < acc.size(); ++i) {
    acc[i] += values[Vector::template index_for<typename Accumulator::register_layout>(i)];
  }
}

template <class Accumulator>
MATHDX_DEVICE void activate(Accumulator& acc, activation function) {
  if (function == activation::relu) {
    MATHDX_UNROLL
    for (int i = 0; i < acc.size(); ++i) acc[i] = acc[i] < 0 ? 0 : acc[i];
  } else if (function == activation::gelu) {
    // The tanh form as x times a sigmoid, which does not cancel where x is negative. A finite numerator takes minus
    // infinity to zero, and NaN passes by the denominator.
    MATHDX_UNROLL
    for (int i = 0; i < acc.size(); ++i) {
      const float x = acc[i];
      acc[i] = __fdividef(fmaxf(x, std::numeric_limits<float>::lowest()),
                          1 + fast_exp2(x * (-2.3022082F - 0.10294324F * x * x)));
    }
  }
}

template <descriptor D, operand Which>
using stored_as = value_type<format_of(D, Which)>;

template <descriptor D, class A, class B, class C>
[[mathdx::matmul(mm, D)]] __global__ void product(device_pipeline<A, B, C> p, const __grid_constant__ epilogue steps) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    if (!steps.is_plain) {
      scale_and_add_c<C>(acc, tile, steps);
      if constexpr (accumulator_format(D) == format{f32}) {
        const auto* const bias = static_cast<const value_type<fused_bias(format_in<C>)>*>(steps.bias);
        if (steps.axis == bias_axis::per_column) {
          add_bias(acc, mm.make_col_vector(0.F), bias + tile.col, p.n() - tile.col);
        } else if (steps.axis == bias_axis::per_row) {
          add_bias(acc, mm.make_row_vector(0.F), bias + tile.row, p.m() - tile.row);
        }
        activate(acc, steps.function);
        if constexpr (is_fp8(precision_of<C>))
          acc.transform([by = scale_at(steps.d_scale)](float x) { return x * by; });
      }
    }
    acc.store(tile.c());
  });
}

// A and B run along k and C along n, unless a variant says otherwise. The rest is had by swapping A and B.
inline constexpr descriptor usual{.arrangement = {row_major, col_major, row_major}, .with_pipeline = true};

// The keys of `Variant` go in the descriptor's order.
template <descriptor Family, descriptor Variant>
void add(kernel_list& list) {
  static constexpr descriptor d = merge(usual, Family, Variant);
  list.push_back(
      {describe_kernel<product<d, stored_as<d, operand::a>, stored_as<d, operand::b>, stored_as<d, operand::c>>>(), d});
}

}  // namespace mathdx::detail::gemm
