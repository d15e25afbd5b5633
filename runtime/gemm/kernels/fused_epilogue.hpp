// What a product kernel does with its accumulators before it stores them.
#pragma once

#include <mathdx/mathdx.hpp>

#include "amax.hpp"
#include "epilogue.hpp"
#include "gelu.hpp"

namespace mathdx::detail::gemm {

// Consecutive ones of a thread's values.
template <int First, int End>
struct value_span {
  static constexpr int first = First, end = End;
};

template <class Layout>
constexpr position least_offset(int first, int end) {
  position least = Layout::offset(first);
  for (int i = first; i < end; ++i)
    least = {lesser(least.row, Layout::offset(i).row), lesser(least.col, Layout::offset(i).col)};
  return least;
}

// Calls visit(span) on each `Length` values that reach into the tile, so that a narrow form skips the others.
template <class Layout, int Length = 16, int First = 0, int End = Layout::size, class Tile, class Visit>
MATHDX_DEVICE void for_each_span(const Tile& tile, Visit visit) {
  constexpr int end = lesser(First + Length, End);
  constexpr position least = least_offset<Layout>(First, end);
  if (least.row < tile.rows && least.col < tile.cols) visit(value_span<First, end>{});
  if constexpr (end < End) for_each_span<Layout, Length, end, End>(tile, visit);
}

// As `transform`, for a function that may also see values beyond the tile's edge. That spares two of the three copies
// of its code, which the library would build for every kernel.
template <class Accumulator, class Tile, class F>
MATHDX_DEVICE void change_values(Accumulator& acc, const Tile& tile, F f) {
  for_each_span<typename Accumulator::register_layout>(tile, [&](auto span) MATHDX_LAMBDA {
    MATHDX_UNROLL
    for (int i = span.first; i < span.end; ++i) acc[i] = f(acc[i]);
  });
}

// Calls take(index, element) on the caller's values in a tile of C, with zeros beyond its edge. Not by `transform`,
// which would spill beside 128 accumulators, and reads single values for a form that is narrower than its epilogue.
template <class Layout, class Tile, class Tensor, class Take>
MATHDX_DEVICE void read_tile(const Tile& tile, const Tensor& c, Take take) {
  constexpr int length = register_runs<Layout, Tensor>::length;
  static_assert(Tensor::layout_type::order == row_major && (length == 1 || !Layout::tiles.is_transposed));
  using values = run<format_stored<Tensor>, length>;
  // Or each narrow value would take a register.
  using packed = std::conditional_t<sizeof(values) == 4, std::uint32_t,
                                    std::conditional_t<sizeof(values) == 2, std::uint16_t, values>>;
  constexpr int spare_registers = is_fp8(format_stored<Tensor>.part) && Layout::size > 64 ? 8 : 32;
  constexpr int at_once = spare_registers / ceil_div<int>(sizeof(values), 4) * length;

  const own_view<Layout, Tensor> own(c);
  const position origin = Layout::template origin<true>();
  const extents room{tile.rows - origin.row, tile.cols - origin.col};
  const auto is_inside = [&](int i) MATHDX_LAMBDA {
    return Layout::offset(i).row < room.rows && Layout::offset(i).col < room.cols;
  };
  if (length > 1 && (!has_runs<length>(c) || tile.cols % length != 0)) [[unlikely]] {
    // Short spans, since each value has an address of its own.
    return for_each_span<Layout, 8>(tile, [&](auto span) MATHDX_LAMBDA {
      MATHDX_UNROLL
      for (int i = span.first; i < span.end; ++i) {
        take(i, is_inside(i) ? own.template read<1>(i).values[0] : element<format_stored<Tensor>>{});
      }
    });
  }
  for_each_span<Layout, at_once>(tile, [&]<int First, int End>(value_span<First, End>) MATHDX_LAMBDA {
    // A branch follows the loads, or ptxas would keep only a few in flight.
    packed held[(End - First) / length]{};
    MATHDX_UNROLL
    for (int i = First; i < End; i += length) {
      if (is_inside(i)) held[(i - First) / length] = same_bits<packed>(own.template read<length>(i));
    }
    for_each_span<Layout, 16, First, End>(tile, [&](auto span) MATHDX_LAMBDA {
      MATHDX_UNROLL
      for (int i = span.first; i < span.end; ++i)
        take(i, same_bits<values>(held[(i - First) / length]).values[i % length]);
    });
  });
}

template <class Stored, class Accumulator, class Tile, class Scale>
MATHDX_DEVICE void add_c(Accumulator& acc, const Tile& tile, const epilogue& steps, Scale alpha, Scale beta) {
  if (!acc.is_thread_active()) return;
  if constexpr (is_fp8(precision_of<Stored>)) beta *= scale_at(steps.c_scale);
  const auto blend = [&](int i, auto c) MATHDX_LAMBDA {
    acc[i] = convert<typename Accumulator::value_type>(alpha * acc[i] + beta * convert<Scale>(c));
  };
  read_tile<typename Accumulator::register_layout>(tile, tile.of(steps.c.as<const Stored>()), blend);
}

// x = f(x, value), where a `Vector` would hold the values. Loading all of one beside 128 accumulators would spill.
template <class Vector, class Accumulator, class Tile, class T, class F>
MATHDX_DEVICE void apply_vector(Accumulator& acc, const Tile& tile, const T* values, int count, F f) {
  using layout = typename Accumulator::register_layout;
  using map = typename Vector::vector_map;
  // Past the edge the last value serves, which spares a test for each load.
  const int last = count - 1 - map::first();
  values += map::first();
  for_each_span<layout, 64>(tile, [&](auto span) MATHDX_LAMBDA {
    MATHDX_UNROLL
    for (int i = span.first; i < span.end; ++i) {
      const int offset = map::offset(Vector::template index_for<layout>(i));
      acc[i] = f(acc[i], convert<float>(values[lesser(offset, last)]));
    }
  });
}

template <class Accumulator, class Tile, class T, class F>
MATHDX_DEVICE void apply_per_row(Accumulator& acc, const Tile& tile, const T* values, F f) {
  apply_vector<decltype(tile.make_row_vector(0.F))>(acc, tile, values + tile.row, tile.rows, f);
}

template <class Accumulator, class Tile, class T, class F>
MATHDX_DEVICE void apply_per_column(Accumulator& acc, const Tile& tile, const T* values, F f) {
  apply_vector<decltype(tile.make_col_vector(0.F))>(acc, tile, values + tile.col, tile.cols, f);
}

template <class Accumulator, class Tile>
MATHDX_DEVICE void scale_by_vectors(Accumulator& acc, const Tile& tile, const epilogue& steps) {
  const auto times = [](float x, float scale) MATHDX_LAMBDA { return x * scale; };
  const auto own = [&](const scale_vector& all) MATHDX_LAMBDA { return all.values + tile.batch * all.batch_stride; };
  if (steps.row_scales.values != nullptr) apply_per_row(acc, tile, own(steps.row_scales), times);
  if (steps.col_scales.values != nullptr) apply_per_column(acc, tile, own(steps.col_scales), times);
}

template <class Bias, class Accumulator, class Tile>
MATHDX_DEVICE void scale_and_add_bias(Accumulator& acc, const Tile& tile, const epilogue& steps, float alpha) {
  const auto* const bias = static_cast<const Bias*>(steps.bias) + tile.batch * steps.bias_stride;
  const auto add = [=](float x, float own) MATHDX_LAMBDA { return alpha * x + own; };
  if (steps.axis == bias_axis::per_column) {
    apply_per_column(acc, tile, bias, add);
  } else if (steps.axis == bias_axis::per_row) {
    apply_per_row(acc, tile, bias, add);
  } else if (alpha != 1) {
    change_values(acc, tile, [=](float x) { return alpha * x; });
  }
}

template <class Accumulator, class Tile>
MATHDX_DEVICE void raise_to_largest_inside(float& largest, Accumulator& acc, const Tile& tile) {
  using layout = typename Accumulator::register_layout;
  if (!acc.is_thread_active()) return;
  if (tile.rows < layout::rows || tile.cols < layout::cols) [[unlikely]] {
    const position origin = layout::template origin<true>();
    const extents room{tile.rows - origin.row, tile.cols - origin.col};
    MATHDX_UNROLL
    for (int i = 0; i < layout::size; ++i)
      acc[i] = layout::offset(i).row < room.rows && layout::offset(i).col < room.cols ? acc[i] : 0;
  }
  raise_to_largest<layout::size>(largest, acc);
}

// All but `d_scale`. Integers are scaled in 64 bits, so that only the final narrowing saturates.
template <class Stored, class Accumulator, class Tile>
MATHDX_DEVICE void combine_and_activate(Accumulator& acc, const Tile& tile, const epilogue& steps) {
  using value = typename Accumulator::value_type;
  using scale = std::conditional_t<std::is_integral_v<value>, long long, value>;
  if constexpr (std::is_same_v<value, float>) {
    float alpha = real_factor(steps.alpha, steps.alpha_at);
    const float beta = real_factor(steps.beta, steps.beta_at);
    if (alpha == 0) [[unlikely]] {
      change_values(acc, tile, [](float) { return 0.F; });
    } else {
      alpha *= scale_at(steps.a_scale) * scale_at(steps.b_scale);
    }
    const bool reads_c = steps.reads_c && beta != 0;
    if (reads_c) add_c<Stored>(acc, tile, steps, alpha, beta);
    with_fused_bias<format_in<Stored>>(steps.bias_type, [&]<format Bias>() MATHDX_LAMBDA {
      scale_and_add_bias<value_type<Bias>>(acc, tile, steps, reads_c ? 1 : alpha);
    });
    if (steps.function == activation::relu) change_values(acc, tile, [](float x) { return x < 0 ? 0 : x; });
    if (steps.function == activation::gelu) change_values(acc, tile, [](float x) { return gelu(x); });
  } else if (steps.reads_c) {
    add_c<Stored>(acc, tile, steps, factor_as<scale>(steps.alpha), factor_as<scale>(steps.beta));
  } else {
    change_values(acc, tile, [alpha = factor_as<scale>(steps.alpha)](value x) { return convert<value>(alpha * x); });
  }
}

template <class Stored, class Accumulator, class Tile>
  requires(!is_fp8(precision_of<Stored>))
MATHDX_DEVICE void apply_epilogue(Accumulator& acc, const Tile& tile, const epilogue& steps) {
  combine_and_activate<Stored>(acc, tile, steps);
}

// `largest` is the caller's part of D's amax.
template <class Stored, class Accumulator, class Tile>
MATHDX_DEVICE void apply_fp8_epilogue(Accumulator& acc, const Tile& tile, const epilogue& steps, float& largest) {
  combine_and_activate<Stored>(acc, tile, steps);
  if (steps.d_amax != nullptr) raise_to_largest_inside(largest, acc, tile);
  change_values(acc, tile, [by = scale_at(steps.d_scale)](float x) { return x * by; });
}

}  // namespace mathdx::detail::gemm
