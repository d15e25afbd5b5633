// A product's tiles in shared memory and its accumulator, for the page of `mathdx explain --html`.
#include <mathdx/layout/layout.hpp>

#include "families/matmul/family.hpp"

namespace mathdx::plugin {
namespace {

using detail::extents;
using detail::operand;

// The library's own layout gives the offset within one period: eight lines of a panel.
template <int PanelBytes>
int offset_in_period(int panel_bytes, int line, int byte) {
  if constexpr (PanelBytes > detail::max_vector_bytes) {
    if (panel_bytes < PanelBytes) return offset_in_period<PanelBytes / 2>(panel_bytes, line, byte);
  }
  return detail::layout<detail::swizzled_form({8, PanelBytes, row_major, 1, PanelBytes})>{}(line, byte);
}

long long swizzled_offset(const detail::swizzle& layout, int row, int col) {
  const int line = layout.order == row_major ? row : col;
  const int byte = (layout.order == row_major ? col : row) * layout.value_bytes;
  return byte / layout.panel_bytes * layout.panel_stride_bytes() + line / 8 * layout.period_bytes() +
         offset_in_period<128>(layout.panel_bytes, line % 8, byte % layout.panel_bytes);
}

figure draw_banks(const descriptor& resolved, operand which) {
  const detail::swizzle layout = detail::suggested_swizzle(resolved, which);
  const extents shape = detail::extents_of(detail::tile_of(resolved), which);
  const bool plain = detail::shares_plain_layouts(resolved);
  const bool by_rows = (plain ? resolved.arrangement[which] : layout.order) == row_major;
  const long long ld = resolved.leading_dimension[which];
  const std::string caption =
      formatv("{0} by bank: {1}x{2}, {3}, {4}", abc<char>{'A', 'B', 'C'}[which], shape.rows, shape.cols,
              by_rows ? "row-major" : "column-major",
              plain ? "ld " + std::to_string(ld) : std::to_string(layout.panel_bytes) + "-byte panels");
  return {caption, "banks", shape.rows, shape.cols, [=](int row, int col) {
            return plain ? (by_rows ? row * ld + col : col * ld + row) * layout.value_bytes
                         : swizzled_offset(layout, row, col);
          }};
}

figure draw_owners(const detail::tiling& tiles) {
  const extents shape{tiles.rows.extent, tiles.cols.extent};
  std::vector<int> owners(static_cast<std::size_t>(shape.rows) * shape.cols);
  for (int thread = 0; thread < tiles.threads(); ++thread) {
    for (int i = 0; i < tiles.values(); ++i) {
      const int row = tiles.origin(thread).row + tiles.offset(i).row;
      const int col = tiles.origin(thread).col + tiles.offset(i).col;
      if (row < shape.rows && col < shape.cols) owners[row * shape.cols + col] = thread;
    }
  }
  return {formatv("Accumulator by owner: {0}x{1}", shape.rows, shape.cols).str(), "owners", shape.rows, shape.cols,
          [=](int row, int col) { return owners[row * shape.cols + col]; }};
}

}  // namespace

std::vector<figure> matmul_family::draw(const placed_operation& placed) const {
  const descriptor resolved = detail::resolve(detail::with_tile(unpack(placed.described), placed.kernel.block.sm));
  std::vector<figure> figures{draw_banks(resolved, operand::a), draw_banks(resolved, operand::b)};
  if (detail::is_shared(resolved.shared, operand::c)) figures.push_back(draw_banks(resolved, operand::c));
  figures.push_back(draw_owners(plan_of(placed).detail.operation.tiles));
  return figures;
}

}  // namespace mathdx::plugin
