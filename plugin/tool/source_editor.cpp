// Edits of source files, after which every line keeps its name and number.
#include "tool/source_editor.hpp"

#include <clang/Rewrite/Core/Rewriter.h>

namespace mathdx::plugin {
namespace {

constexpr StringRef byte_order_mark = "\xEF\xBB\xBF";

// What stays of removed text: its line ends, with the backslashes that continue a macro.
std::string line_ends(StringRef removed) {
  std::string kept;
  for (; removed.contains('\n'); removed = removed.split('\n').second) {
    kept += removed.split('\n').first.rtrim().ends_with("\\") ? "\\\n" : "\n";
  }
  return kept;
}

}  // namespace

void source_editor::replace(CharSourceRange range, const Twine& text) {
  range = Lexer::getAsCharRange(range, sources_, language_);
  const auto [file, begin] = sources_.getDecomposedLoc(range.getBegin());
  const edit made{begin, sources_.getFileOffset(range.getEnd()), text.str()};
  const auto [first, last] = edits_[file].equal_range(made);
  if (std::find_if(first, last, [&](const edit& old) { return old.text == made.text; }) == last) {
    edits_[file].insert(made);
  }
}

const std::multiset<source_editor::edit>& source_editor::edits_of(FileID file) const {
  static const std::multiset<edit> none;
  return has_edits(file) ? edits_.at(file) : none;
}

bool source_editor::adds_lines_between(SourceLocation begin, SourceLocation end) const {
  const std::multiset<edit>& edits = edits_of(sources_.getFileID(begin));
  const auto first_from = [&](SourceLocation at) { return edits.lower_bound({sources_.getFileOffset(at), 0, ""}); };
  return std::any_of(first_from(begin), first_from(end), std::mem_fn(&edit::adds_lines));
}

source_editor source_editor::only(FileID file) const {
  source_editor copy(sources_, language_);
  copy.edits_[file] = edits_of(file);
  return copy;
}

std::string source_editor::line_marker(SourceLocation at) const {
  const PresumedLoc place = sources_.getPresumedLoc(at);
  return formatv("#line {0} {1}\n", place.getLine(), string_literal(place.getFilename()));
}

std::string source_editor::edited_text(FileID file) const {
  const StringRef source = sources_.getBufferData(file);
  const auto marker = [&](unsigned offset) { return line_marker(sources_.getComposedLoc(file, offset)); };
  Rewriter rewriter(sources_, language_);
  llvm::RewriteBuffer& buffer = rewriter.getEditBuffer(file);
  unsigned done = source.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  buffer.RemoveText(0, done);
  for (const edit& one : edits_of(file)) {
    // A rewriter must not remove text twice, so an edit inside another follows that one's text.
    const unsigned begin = std::max(done, one.begin);
    done = std::max(done, one.end);
    buffer.InsertText(begin, one.adds_lines() ? "\n" + marker(one.begin) + one.text + "\n" + marker(one.end)
                                              : one.text + line_ends(source.slice(one.begin, one.end)));
    buffer.RemoveText(begin, done - begin);
  }
  // The second line end is for a file that ends in a backslash.
  return marker(0) + std::string(buffer.begin(), buffer.end()) + "\n\n";
}

}  // namespace mathdx::plugin
