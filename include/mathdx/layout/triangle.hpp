// The elements of a tile that lie in a triangle of its matrix.
#pragma once

#include <mathdx/layout/access.hpp>

namespace mathdx::detail {

// Those whose column less their row, in the tile, is from `least` to `most`.
struct diagonals {
  int least = INT32_MIN, most = INT32_MAX;

  // For a tile that starts at `first` in its matrix.
  static constexpr diagonals of(matrix_part part, position first) {
    const int main = first.row - first.col;
    return {part == upper ? main : INT32_MIN, part == lower ? main : INT32_MAX};
  }

  constexpr bool has(int row, int col) const { return col - row >= least && col - row <= most; }
  // Of the tile's first rows and columns.
  constexpr bool has_all(extents tile) const { return 1 - tile.rows >= least && tile.cols - 1 <= most; }
  constexpr bool has_any(extents tile) const { return tile.cols - 1 >= least && 1 - tile.rows <= most; }
  // For the part of the tile that starts at `first`.
  constexpr diagonals from(position first) const {
    const int shift = first.row - first.col;
    return {least == INT32_MIN ? least : least + shift, most == INT32_MAX ? most : most + shift};
  }
  constexpr diagonals operator&(diagonals other) const {
    return {greater(least, other.least), lesser(most, other.most)};
  }
};

// Reads zero and drops writes in the other triangle.
template <class Tensor>
MATHDX_HOST_DEVICE auto element_among(diagonals kept, const Tensor& t, int row, int col) {
  return reference_in(t, row, col, kept.has(row, col));
}

// A tile of a matrix that has only one triangle.
template <class Tensor>
struct MATHDX_KIND("tensor") triangle_tensor : Tensor {
  using Tensor::Tensor;
  MATHDX_HOST_DEVICE triangle_tensor(const Tensor& whole, diagonals inside) : Tensor(whole), kept(inside) {}

  MATHDX_HOST_DEVICE auto operator()(int row, int col) const { return element_among(kept, *this, row, col); }

  diagonals kept;
};

template <class T>
concept has_triangle = any_tensor<T> && requires(T t) { t.kept.least; };

template <class Tensor>
MATHDX_HOST_DEVICE diagonals diagonals_of(const Tensor& t) {
  if constexpr (has_triangle<Tensor>) {
    return t.kept;
  } else {
    return {};
  }
}

// For what would write all of a tensor.
template <text Call, class T>
constexpr bool check_no_triangle() {
  if constexpr (has_triangle<T>) {
    misuse<"triangle", "%0 would write both triangles of this tile; put the values in an accumulator, and store that",
           words<Call>, T>{};
  }
  return !has_triangle<T>;
}

}  // namespace mathdx::detail
