// Sizes of tiles, and places in them.
#pragma once

#include <mathdx/core/values.hpp>

namespace mathdx::detail {

constexpr arrangement flipped(arrangement order) { return order == row_major ? col_major : row_major; }

struct position {
  int row = 0, col = 0;
  constexpr bool operator==(const position&) const = default;
};

struct extents {
  int rows = 0, cols = 0;
  constexpr int along(arrangement order) const { return order == row_major ? cols : rows; }
  constexpr int across(arrangement order) const { return order == row_major ? rows : cols; }
  constexpr bool operator==(const extents&) const = default;
};

// The last rows and columns of a tile, which lie outside its matrix. Counted so, a whole tile is a constant zero that
// the compiler carries through loops.
struct tile_edge {
  unsigned rows = 0, cols = 0;

  static constexpr tile_edge around(extents inside, extents tile) {
    return {static_cast<unsigned>(tile.rows - inside.rows), static_cast<unsigned>(tile.cols - inside.cols)};
  }
  constexpr extents inside(extents tile) const {
    return {tile.rows - static_cast<int>(rows), tile.cols - static_cast<int>(cols)};
  }
  constexpr tile_edge transposed() const { return {cols, rows}; }
};

template <arrangement Order>
constexpr position position_in(int across, int along) {
  return Order == row_major ? position{across, along} : position{along, across};
}

}  // namespace mathdx::detail
