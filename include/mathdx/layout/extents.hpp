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

template <arrangement Order>
constexpr position position_in(int across, int along) {
  return Order == row_major ? position{across, along} : position{along, across};
}

}  // namespace mathdx::detail
