// A product's tiles in shared memory and its accumulator, for the page of `mathdx explain --html`.
#include "families/matmul/family.hpp"
#include "families/owners_figure.hpp"
#include "families/swizzle_figure.hpp"

namespace mathdx::plugin {
namespace {

using detail::extents;
using detail::operand;

figure draw_banks(const descriptor& resolved, operand which) {
  const detail::swizzle layout = detail::suggested_swizzle(resolved, which);
  const StringRef name = abc<const char*>{"A", "B", "C"}[which];
  const extents shape = detail::extents_of(detail::tile_of(resolved), which);
  if (!detail::shares_plain_layouts(resolved)) return draw_swizzle(name, layout, shape);
  const bool by_rows = resolved.arrangement[which] == row_major;
  const long long ld = resolved.leading_dimension[which];
  return {formatv("{0} by bank: {1}x{2}, {3}, ld {4}", name, shape.rows, shape.cols,
                  by_rows ? "row-major" : "column-major", ld),
          "banks", shape.rows, shape.cols,
          [=](int row, int col) { return (by_rows ? row * ld + col : col * ld + row) * layout.value_bytes; }};
}

}  // namespace

std::vector<figure> matmul_family::draw(const placed_operation& placed) const {
  const descriptor resolved = detail::resolve(detail::with_tile(unpack(placed.described), placed.kernel.block.sm));
  std::vector<figure> figures{draw_banks(resolved, operand::a), draw_banks(resolved, operand::b)};
  if (detail::is_shared(resolved.shared, operand::c)) figures.push_back(draw_banks(resolved, operand::c));
  figures.push_back(draw_owners("Accumulator", plan_of(placed).detail.operation.tiles));
  return figures;
}

}  // namespace mathdx::plugin
