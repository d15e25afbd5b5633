// The page of `mathdx explain --html`: one file that draws each product's layouts.
#include "tool/page.hpp"

#include "page_html.hpp"

namespace mathdx::plugin {
namespace {

// Patterns repeat long before this, and browsers limit a canvas.
constexpr int most_drawn = 256;

std::string escaped(StringRef text) {
  std::string result;
  llvm::raw_string_ostream out(result);
  llvm::printHTMLEscaped(text, out);
  return result;
}

void draw_figure(llvm::raw_ostream& out, const figure& one) {
  const int rows = std::min(one.rows, most_drawn);
  const int cols = std::min(one.cols, most_drawn);
  out << formatv("<figure><figcaption>{0}{1}</figcaption>\n<canvas data-kind=\"{2}\" data-cols=\"{3}\" data-values=\"[",
                 one.caption, rows == one.rows && cols == one.cols ? "" : " (its first 256 rows and columns)", one.kind,
                 cols);
  for (int i = 0; i < rows * cols; ++i) out << (i > 0 ? "," : "") << one.value(i / cols, i % cols);
  out << "]\"></canvas><output></output></figure>\n";
}

void draw_product(llvm::raw_ostream& out, const explained_product& one) {
  const explanation explained = one.kind().explain(one.placed());
  out << formatv("<section>\n<h2>{0} on {1}</h2>\n<p class=\"place\">{2}:{3}</p>\n", escaped(one.title()),
                 detail::name_of(one.kernel.block.sm), escaped(one.file), one.line);
  if (explained.forms.empty()) {
    out << formatv("<p>{0}: <code>{1}</code></p>\n<p>{2}</p>\n", escaped(explained.subject), explained.instruction,
                   explained.resources);
  } else {
    out << "<p>" << escaped(explained.subject) << "; the figures show the first</p>\n<ul>\n";
    for (const std::string& line : explained.lines_of_forms()) out << "<li>" << escaped(line) << "</li>\n";
    out << "</ul>\n";
  }
  if (!explained.passed_over.empty()) out << "<p class=\"advice\">" << escaped(explained.shortfall()) << "</p>\n";
  out << "<div class=\"figures\">\n";
  for (const figure& each : one.kind().draw(one.placed())) draw_figure(out, each);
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
