// A product's C as the language cuts it into tiles, and the references that depend on the cut.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "device/kernels/harness/values.hpp"

namespace kernels {

enum class scope : std::uint8_t { rows, cols, tile };

class tiling {
 public:
  // Without groups, `offsets` is empty.
  tiling(index_t rows, index_t cols, index_t batches, index_t tile_rows, index_t tile_cols,
         std::initializer_list<int> offsets);
  tiling(const tiling&) = delete;
  tiling& operator=(const tiling&) = delete;
  ~tiling();

  // Of each element of C. With groups, `batch` is the group.
  values row() const;
  values col() const;
  values batch() const;
  values row_in_tile() const;
  values col_in_tile() const;

  // Each element takes its value from the batch of `x` that its own batch or group names.
  values in_own_batch(const values& x) const;

  values product(const values& a, const values& b) const;

  // In each element, the result for its row, its column or all of its tile, over the elements where `counted` holds.
  values reduced(const values& x, scope over, reduction op, const values& counted = 1) const;

  // The first `length` elements of each row or column of a tile, moved on cyclically. Those outside C are zeros.
  values rotated(const values& x, scope each_of, index_t length, index_t distance) const;

  // Each tile times the rows of `w` that match its columns. The results lie side by side, in the tiles' order.
  values tile_products(const values& x, const values& w) const;

 private:
  index_t group_of(index_t row) const;
  position tile_of(position at) const;
  values each(const std::function<index_t(position)>& element) const;

  index_t rows_;
  index_t cols_;
  index_t batches_;
  index_t tile_rows_;
  index_t tile_cols_;
  std::vector<int> offsets_;
};

}  // namespace kernels
