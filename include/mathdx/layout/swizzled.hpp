// The suggested layout of a tile in shared memory; layout/swizzle.hpp has a worked example.
#pragma once

#include <mathdx/layout/swizzle.hpp>

namespace mathdx::detail {

template <swizzle Shape>
struct swizzled_layout {
  static constexpr swizzle shape = Shape;
  static constexpr int rows = Shape.rows, cols = Shape.cols;
  static constexpr arrangement order = Shape.order;
  static constexpr int size = rows * cols;
  static constexpr int cosize = static_cast<int>(Shape.bytes() / Shape.value_bytes);
  static constexpr int alignment = Shape.period_bytes();

  static constexpr int promised_alignment = max_vector_bytes;
  static constexpr bool global = false;
  static constexpr bool bounded = false;
  static constexpr int static_run = max_vector_bytes / Shape.value_bytes;

  // WGMMA and TMA take this offset, and permute the chunks themselves.
  static constexpr int unswizzled(int row, int col) { return offset<false>(row, col); }
  constexpr int operator()(int row, int col) const { return offset<true>(row, col); }

  static constexpr extents valid() { return {rows, cols}; }
  static constexpr bool may_have_runs(int run) { return run <= static_run; }
  static constexpr bool has_runs(int run) { return run <= static_run; }
  static constexpr auto transposed() { return swizzled_layout<Shape.transposed()>{}; }

 private:
  template <bool Permute>
  static constexpr int offset(int row, int col) {
    constexpr unsigned width = Shape.panel_values();
    constexpr unsigned lines = Shape.lines();
    constexpr unsigned chunks = width / static_run;
    const unsigned line = order == row_major ? row : col;
    const unsigned along = order == row_major ? col : row;
    const unsigned flip = Permute ? line % 8 / (8 / chunks) * static_run : 0;
    return static_cast<int>(along / width * (lines * width) + line * width + (along % width ^ flip));
  }
};

template <class Layout>
inline constexpr bool is_swizzled = false;
template <swizzle Shape>
inline constexpr bool is_swizzled<swizzled_layout<Shape>> = true;

}  // namespace mathdx::detail
