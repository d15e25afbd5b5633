// A tile of a larger matrix, which may hang over its edge.
#pragma once

#include <mathdx/layout/plain.hpp>

namespace mathdx::detail {

// `Order` is the arrangement that the code is tuned for. The matrix's own is known at run time only.
template <int Rows, int Cols, arrangement Order>
struct window_layout {
  static constexpr int rows = Rows, cols = Cols;
  static constexpr arrangement order = Order;
  static constexpr int size = rows * cols;
  static constexpr int alignment = 1;

  static constexpr int promised_alignment = 1;
  static constexpr bool global = true;
  static constexpr bool bounded = true;
  static constexpr int static_run = 1;

  long long row_stride = 0, col_stride = 0;
  extents inside{};
  long long cosize = inside.rows > 0 && inside.cols > 0 ? (*this)(inside.rows - 1, inside.cols - 1) + 1 : 0;

  constexpr long long operator()(int row, int col) const { return row * row_stride + col * col_stride; }
  // The same where `has_runs` holds, with one multiplication less.
  constexpr long long in_run(int row, int col) const {
    return Order == row_major ? row * row_stride + col : col * col_stride + row;
  }
  constexpr extents valid() const { return inside; }
  static constexpr bool may_have_runs(int /*run*/) { return true; }
  constexpr bool has_runs(int run) const {
    const long long step = Order == row_major ? col_stride : row_stride;
    const long long ld = Order == row_major ? row_stride : col_stride;
    return step == 1 && (ld & (run - 1)) == 0;
  }
  constexpr window_layout<Cols, Rows, flipped(Order)> transposed() const {
    return {col_stride, row_stride, {inside.cols, inside.rows}};
  }
};

}  // namespace mathdx::detail
