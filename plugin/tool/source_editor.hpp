// Edits of source files, after which every line keeps its name and number.
#pragma once

#include "base/clang.hpp"

namespace mathdx::plugin {

class source_editor {
 public:
  explicit source_editor(const Preprocessor& preprocessor)
      : sources_(preprocessor.getSourceManager()), language_(preprocessor.getLangOpts()) {}

  // Locations are those of files. Text with a line end in it gets lines of its own, so it may hold directives.
  // An edit that is made twice counts once.
  void insert(SourceLocation at, const Twine& text) { replace(CharSourceRange::getCharRange(at, at), text); }
  void replace(CharSourceRange range, const Twine& text);

  bool has_edits(FileID file) const { return edits_.contains(file); }
  bool adds_lines_between(SourceLocation begin, SourceLocation end) const;

  // An editor with only this file's edits.
  source_editor only(FileID file) const;

  std::string edited_text(FileID file) const;

  // A #line directive, after which the next line is that of `at`.
  std::string line_marker(SourceLocation at) const;

 private:
  struct edit {
    unsigned begin, end;
    std::string text;
    bool adds_lines() const { return StringRef(text).contains('\n'); }
    // Insertions at one place keep the order in which they were made.
    bool operator<(const edit& other) const { return std::tie(begin, end) < std::tie(other.begin, other.end); }
  };

  source_editor(SourceManager& sources, const LangOptions& language) : sources_(sources), language_(language) {}
  const std::multiset<edit>& edits_of(FileID file) const;

  SourceManager& sources_;
  const LangOptions& language_;
  // Kept until the text is asked for, since each copy of an inlined header adds its own.
  std::map<FileID, std::multiset<edit>> edits_;
};

// A string literal that holds the text.
inline std::string string_literal(const Twine& text) { return '"' + Lexer::Stringify(text.str()) + '"'; }

// What stops nvcc: the message as a string literal, a directive, and an assertion.
inline std::string nvcc_message(const Twine& message) { return string_literal(message + " [mathdx-lower]"); }
inline std::string error_directive(const Twine& message) { return "#error " + nvcc_message(message) + "\n"; }
inline std::string assertion(const Twine& condition, const Twine& message) {
  return (" static_assert(" + condition + ", " + nvcc_message(message) + ");").str();
}

// How such messages begin and end.
inline constexpr StringRef skipped_branch = "nvcc takes a branch that mathdx lower skipped, and it holds ";
inline constexpr StringRef differing_macros =
    "; give both the same macros and architectures, and keep it from depending on the compiler or on __CUDA_ARCH__";

}  // namespace mathdx::plugin
