#include "families/swizzle_figure.hpp"

#include <mathdx/layout/layout.hpp>

namespace mathdx::plugin {
namespace {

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

}  // namespace

figure draw_swizzle(StringRef name, const detail::swizzle& layout, detail::extents shape) {
  return {formatv("{0} by bank: {1}x{2}, {3}, {4}-byte panels", name, shape.rows, shape.cols,
                  layout.order == row_major ? "row-major" : "column-major", layout.panel_bytes),
          "banks", shape.rows, shape.cols, [=](int row, int col) { return swizzled_offset(layout, row, col); }};
}

}  // namespace mathdx::plugin
