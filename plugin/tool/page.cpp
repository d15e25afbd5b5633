// The page of `mathdx explain --html`: one file that draws each product's layouts.
#include "tool/page.hpp"

#include <mathdx/layout/layout.hpp>

#include "page_html.hpp"

namespace mathdx::plugin {
namespace {

using detail::extents;
using detail::operand;
using element_value = llvm::function_ref<long long(int row, int col)>;

// Patterns repeat long before this, and browsers limit a canvas.
constexpr int most_drawn = 256;

std::string escaped(StringRef text) {
  std::string result;
  llvm::raw_string_ostream out(result);
  llvm::printHTMLEscaped(text, out);
  return result;
}

// The library's own layout gives the offset within one period: eight lines of a panel.
template <int PanelBytes>
int offset_in_period(int panel_bytes, int line, int byte) {
  if constexpr (PanelBytes > detail::max_vector_bytes) {
    if (panel_bytes < PanelBytes) return offset_in_period<PanelBytes / 2>(panel_bytes, line, byte);
  }
  return detail::swizzled_layout<detail::swizzle{8, PanelBytes, row_major, 1, PanelBytes}>{}(line, byte);
}

long long swizzled_offset(const detail::swizzle& layout, int row, int col) {
  const int line = layout.order == row_major ? row : col;
  const int byte = (layout.order == row_major ? col : row) * layout.value_bytes;
  return byte / layout.panel_bytes * layout.panel_stride_bytes() + line / 8 * layout.period_bytes() +
         offset_in_period<128>(layout.panel_bytes, line % 8, byte % layout.panel_bytes);
}

void draw_figure(llvm::raw_ostream& out, StringRef caption, StringRef kind, extents shape, element_value value) {
  const extents drawn{std::min(shape.rows, most_drawn), std::min(shape.cols, most_drawn)};
  out << formatv("<figure><figcaption>{0}{1}</figcaption>\n<canvas data-kind=\"{2}\" data-cols=\"{3}\" data-values=\"[",
                 caption, drawn == shape ? "" : " (its first 256 rows and columns)", kind, drawn.cols);
  for (int i = 0; i < drawn.rows * drawn.cols; ++i) out << (i > 0 ? "," : "") << value(i / drawn.cols, i % drawn.cols);
  out << "]\"></canvas><output></output></figure>\n";
}

void draw_banks(llvm::raw_ostream& out, const descriptor& resolved, operand which) {
  const detail::swizzle layout = detail::suggested_swizzle(resolved, which);
  const extents shape = detail::extents_of(detail::tile_of(resolved), which);
  const bool plain = detail::shares_plain_layouts(resolved);
  const bool by_rows = (plain ? resolved.arrangement[which] : layout.order) == row_major;
  const long long ld = resolved.leading_dimension[which];
  const std::string caption =
      formatv("{0} by bank: {1}x{2}, {3}, {4}", abc<char>{'A', 'B', 'C'}[which], shape.rows, shape.cols,
              by_rows ? "row-major" : "column-major",
              plain ? "ld " + std::to_string(ld) : std::to_string(layout.panel_bytes) + "-byte panels");
  draw_figure(out, caption, "banks", shape, [&](int row, int col) {
    return plain ? (by_rows ? row * ld + col : col * ld + row) * layout.value_bytes : swizzled_offset(layout, row, col);
  });
}

void draw_owners(llvm::raw_ostream& out, const detail::tiling& tiles) {
  const extents shape{tiles.rows.extent, tiles.cols.extent};
  std::vector<int> owners(static_cast<std::size_t>(shape.rows) * shape.cols);
  for (int thread = 0; thread < tiles.threads(); ++thread) {
    for (int i = 0; i < tiles.values(); ++i) {
      const int row = tiles.origin(thread).row + tiles.offset(i).row;
      const int col = tiles.origin(thread).col + tiles.offset(i).col;
      if (row < shape.rows && col < shape.cols) owners[row * shape.cols + col] = thread;
    }
  }
  draw_figure(out, formatv("Accumulator by owner: {0}x{1}", shape.rows, shape.cols).str(), "owners", shape,
              [&](int row, int col) { return owners[row * shape.cols + col]; });
}

void draw_product(llvm::raw_ostream& out, const explained_product& one) {
  const explanation& explained = one.explained;
  out << formatv(
      "<section>\n<h2>{0} on {1}</h2>\n<p class=\"place\">{2}:{3}</p>\n<p>{4}: <code>{5}</code></p>\n<p>{6}</p>\n",
      escaped(one.title()), detail::name_of(explained.planned.sm), escaped(one.file), one.line,
      escaped(describe_product(one.described)), explained.instruction, describe_resources(explained.planned));
  if (!explained.passed_over.empty())
    out << "<p class=\"advice\">" << escaped(describe_shortfall(explained)) << "</p>\n";
  out << "<div class=\"figures\">\n";
  const descriptor resolved = detail::resolve(one.described);
  draw_banks(out, resolved, operand::a);
  draw_banks(out, resolved, operand::b);
  if (detail::is_shared(resolved.shared, operand::c)) draw_banks(out, resolved, operand::c);
  draw_owners(out, explained.planned.detail.math.tiles);
  out << "</div>\n</section>\n";
}

}  // namespace

std::string draw_page(StringRef file, ArrayRef<explained_product> products) {
  const auto [head, tail] = StringRef(page_html).split("<!-- products -->");
  std::string page;
  llvm::raw_string_ostream out(page);
  out << head << "<h1>Products in " << escaped(file) << "</h1>\n"
      << "<p>In shared memory a hue is a group of four banks: eight neighbouring lines in eight hues are read without "
         "a "
         "conflict. In the accumulator a hue is a warp and a shade a lane. Point at an element for its numbers.</p>\n";
  for (const explained_product& one : products) draw_product(out, one);
  out << tail;
  return page;
}

bool is_page(StringRef text) {
  return text.starts_with("<!doctype html>") && text.contains("<title>mathdx explain</title>") &&
         text.contains("<h1>Products in ");
}

}  // namespace mathdx::plugin
