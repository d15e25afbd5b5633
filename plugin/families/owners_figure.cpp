// Which thread holds each element of a tile, for the page of `mathdx explain --html`.
#include "families/owners_figure.hpp"

namespace mathdx::plugin {

figure draw_owners(StringRef name, const detail::tiling& tiles) {
  const detail::extents shape{tiles.rows.extent, tiles.cols.extent};
  std::vector<int> owners(static_cast<std::size_t>(shape.rows) * shape.cols);
  for (int thread = 0; thread < tiles.threads(); ++thread) {
    for (int i = 0; i < tiles.values(); ++i) {
      const int row = tiles.origin(thread).row + tiles.offset(i).row;
      const int col = tiles.origin(thread).col + tiles.offset(i).col;
      if (row < shape.rows && col < shape.cols) owners[row * shape.cols + col] = thread;
    }
  }
  return {formatv("{0} by owner: {1}x{2}", name, shape.rows, shape.cols).str(), "owners", shape.rows, shape.cols,
          [=](int row, int col) { return owners[row * shape.cols + col]; }};
}

}  // namespace mathdx::plugin
