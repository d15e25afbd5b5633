#include "device/kernels/harness/tiling.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

namespace kernels {

tiling::tiling(index_t rows, index_t cols, index_t batches, index_t tile_rows, index_t tile_cols,
               std::initializer_list<int> offsets)
    : rows_(rows), cols_(cols), batches_(batches), tile_rows_(tile_rows), tile_cols_(tile_cols), offsets_(offsets) {}

tiling::~tiling() = default;

index_t tiling::group_of(index_t row) const { return std::ranges::upper_bound(offsets_, row) - offsets_.begin() - 1; }

// Its first element, and its batch or group.
position tiling::tile_of(position at) const {
  const index_t first_row = offsets_.empty() ? 0 : offsets_[group_of(at.row)];
  return {at.row - ((at.row - first_row) % tile_rows_), at.col - (at.col % tile_cols_),
          offsets_.empty() ? at.batch : group_of(at.row)};
}

values tiling::each(const std::function<index_t(position)>& element) const { return {rows_, cols_, batches_, element}; }

values tiling::row() const {
  return each([](position at) { return at.row; });
}
values tiling::col() const {
  return each([](position at) { return at.col; });
}
values tiling::batch() const {
  return each([&](position at) { return tile_of(at).batch; });
}
values tiling::row_in_tile() const {
  return each([&](position at) { return at.row - tile_of(at).row; });
}
values tiling::col_in_tile() const {
  return each([&](position at) { return at.col - tile_of(at).col; });
}

values tiling::in_own_batch(const values& x) const {
  return each([&](position at) { return x[{at.row, at.col, tile_of(at).batch}]; });
}

values tiling::product(const values& a, const values& b) const {
  // Each row and column is gathered once, which makes large products many times faster.
  std::map<std::pair<index_t, index_t>, std::vector<index_t>> rows_of_a;
  std::map<std::pair<index_t, index_t>, std::vector<index_t>> cols_of_b;
  return each([&](position at) {
    const index_t batch = tile_of(at).batch;
    std::vector<index_t>& row = rows_of_a[{at.row, at.batch}];
    std::vector<index_t>& col = cols_of_b[{at.col, batch}];
    for (index_t i = std::ssize(row); i < a.cols(); ++i) row.push_back(a[{at.row, i, at.batch}]);
    for (index_t i = std::ssize(col); i < a.cols(); ++i) col.push_back(b[{i, at.col, batch}]);
    return std::inner_product(row.begin(), row.end(), col.begin(), index_t{0});
  });
}

values tiling::reduced(const values& x, scope over, reduction op, const values& counted) const {
  const auto key_of = [&](position at) {
    const position tile = tile_of(at);
    return std::tuple(over == scope::rows ? at.row : tile.row, over == scope::cols ? at.col : tile.col, at.batch);
  };
  std::map<std::tuple<index_t, index_t, index_t>, index_t> results;
  support::host_matrix(rows_, cols_, batches_).for_each_position([&](position at) {
    if (counted[at] == 0) return;
    const auto [result, is_first] = results.try_emplace(key_of(at), x[at]);
    if (!is_first) result->second = kernels::reduced(op, result->second, x[at]);
  });
  return each([&](position at) { return results[key_of(at)]; });
}

values tiling::rotated(const values& x, scope each_of, index_t length, index_t distance) const {
  return each([&](position at) {
    const position tile = tile_of(at);
    const auto moved = [&](index_t index, index_t first) {
      return first + ((index - first + length - distance) % length);
    };
    const position from = each_of == scope::rows ? position{at.row, moved(at.col, tile.col), at.batch}
                                                 : position{moved(at.row, tile.row), at.col, at.batch};
    const bool is_inside = from.row < rows_ && from.col < cols_;
    return is_inside && tile_of(from).row == tile.row && tile_of(from).col == tile.col ? x[from] : 0;
  });
}

values tiling::tile_products(const values& x, const values& w) const {
  const index_t tiles = (cols_ + tile_cols_ - 1) / tile_cols_;
  return {rows_, tiles * w.cols(), batches_, [&](position at) {
            const index_t first = at.col / w.cols() * tile_cols_;
            index_t sum = 0;
            for (index_t i = first; i < std::min(first + tile_cols_, cols_); ++i) {
              sum += x[{at.row, i, at.batch}] * w[{i, at.col % w.cols(), at.batch}];
            }
            return sum;
          }};
}

}  // namespace kernels
