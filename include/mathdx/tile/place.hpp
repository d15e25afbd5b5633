// Where an accumulator's tile lies in its matrix.
#pragma once

#include <mathdx/layout/extents.hpp>

namespace mathdx::detail {

// Without a pipeline the tile is the matrix.
template <int Rows, int Cols>
struct whole_place {
  static constexpr bool bounded = false;
  static constexpr position origin() { return {}; }
  static constexpr extents valid() { return {Rows, Cols}; }
  static constexpr bool is_whole() { return true; }
};

template <int Rows, int Cols>
struct tile_place {
  static constexpr bool bounded = true;
  position first{};
  extents inside{Rows, Cols};

  constexpr position origin() const { return first; }
  constexpr extents valid() const { return inside; }
  constexpr bool is_whole() const { return inside.rows == Rows && inside.cols == Cols; }
};

}  // namespace mathdx::detail
