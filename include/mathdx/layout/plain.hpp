// A row- or column-major tile with a leading dimension.
//
// Every layout has static extents and maps (row, col) to an offset in elements. For vector accesses it also tells
// how long a run along its `order` is contiguous and aligned: `static_run` always, `has_runs(n)` at run time.
#pragma once

#include <type_traits>

#include <mathdx/core/misuse.hpp>
#include <mathdx/layout/swizzle.hpp>

namespace mathdx {
namespace detail {

inline constexpr int run_time_ld = 0;

struct plain_shape {
  int rows = 1, cols = 1;
  arrangement order = row_major;
  int ld = run_time_ld;
  int alignment = 1;
  int value_bytes = 1;
  bool global = false;
};

// The type of `a_dim`, `b_dim` and `c_dim`. A plain layout serves as one too.
template <int Rows, int Cols, arrangement Order>
struct tile_dim {
  static constexpr int rows = Rows, cols = Cols;
};

template <plain_shape Shape>
struct plain_traits : tile_dim<Shape.rows, Shape.cols, Shape.order> {
  static constexpr int rows = Shape.rows, cols = Shape.cols;
  static constexpr arrangement order = Shape.order;
  static constexpr int size = rows * cols;
  static constexpr int alignment = Shape.alignment;

  static constexpr int line_length = extents{rows, cols}.along(order);
  static constexpr int lines = extents{rows, cols}.across(order);
  // The default says nothing of a pointer to a narrower stored type.
  static constexpr int promised_alignment = alignment > Shape.value_bytes ? alignment : 1;
  static constexpr bool global = Shape.global;
  static constexpr bool bounded = false;
  static constexpr plain_shape transposed_shape{cols,  rows, flipped(order), Shape.ld, alignment, Shape.value_bytes,
                                                global};

  static constexpr extents valid() { return {rows, cols}; }
};

template <plain_shape Shape>
struct plain_layout : plain_traits<Shape> {
  static constexpr int ld = Shape.ld;
  static constexpr long long cosize = static_cast<long long>(plain_layout::lines - 1) * ld + plain_layout::line_length;
  static constexpr int static_run = power_of_two_in(ld, max_vector_bytes);

  constexpr auto operator()(int row, int col) const {
    using offset = std::conditional_t<(cosize > (1 << 26)), long long, int>;
    return Shape.order == row_major ? static_cast<offset>(row) * ld + col : static_cast<offset>(col) * ld + row;
  }
  static constexpr bool may_have_runs(int run) { return run <= static_run; }
  static constexpr bool has_runs(int run) { return run <= static_run; }
  static constexpr auto transposed() { return plain_layout<plain_layout::transposed_shape>{}; }
};

template <plain_shape Shape>
  requires(Shape.ld == run_time_ld)
struct plain_layout<Shape> : plain_traits<Shape> {
  long long ld;
  long long cosize;
  static constexpr int static_run = 1;

  constexpr explicit plain_layout(long long leading_dimension)
      : ld(leading_dimension), cosize((plain_layout::lines - 1) * ld + plain_layout::line_length) {}

  constexpr long long operator()(int row, int col) const {
    return Shape.order == row_major ? row * ld + col : col * ld + row;
  }
  static constexpr bool may_have_runs(int /*run*/) { return true; }
  constexpr bool has_runs(int run) const { return (ld & (run - 1)) == 0; }
  constexpr auto transposed() const { return plain_layout<plain_layout::transposed_shape>(ld); }
};

template <class T>
concept tile_layout = requires { T::static_run + T::rows; };

template <plain_shape Shape, class... Ld>
constexpr auto make_plain_layout(Ld... ld) {
  if constexpr (sizeof...(Ld) == 0) {
    return plain_layout<Shape>{};
  } else if constexpr (sizeof...(Ld) > 1 || !(whole_number<Ld> && ...)) {
    misuse<"leading-dimension", "a layout takes one integer leading dimension, or none", Ld...>{};
    return plain_layout<Shape>{};
  } else {
    constexpr plain_shape at_run_time{Shape.rows,      Shape.cols,        Shape.order, run_time_ld,
                                      Shape.alignment, Shape.value_bytes, Shape.global};
    return plain_layout<at_run_time>(static_cast<long long>(ld)...);
  }
}

}  // namespace detail

// A plain layout that belongs to no product. Its leading dimension is the argument, or else `Ld`.
template <int Rows, int Cols, arrangement Order = row_major, int Ld = (Order == row_major ? Cols : Rows)>
constexpr auto make_layout(auto... ld) {
  using namespace detail;
  constexpr int line = Order == row_major ? Cols : Rows;
  if constexpr (Rows < 1 || Cols < 1 || static_cast<long long>(Rows) * Cols > INT32_MAX) {
    misuse<"size", "the layout is %0x%1, but needs from 1 to 2^31 - 1 elements", value<Rows>, value<Cols>>{};
    return plain_layout<plain_shape{.ld = 1}>{};
  } else if constexpr (Ld < line) {
    misuse<"leading-dimension", "the leading dimension is %0, but must be at least %1", value<Ld>, value<line>>{};
    return plain_layout<plain_shape{Rows, Cols, Order, line}>{};
  } else {
    return make_plain_layout<plain_shape{Rows, Cols, Order, Ld}>(ld...);
  }
}

}  // namespace mathdx
