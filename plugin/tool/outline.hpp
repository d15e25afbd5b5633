// A file's directives and the code between them, in every branch, with no macro expanded.
#pragma once

#include "base/clang.hpp"

namespace mathdx::plugin {

struct raw_word {
  SourceLocation at, end;
  std::string text;
};

// One directive, or the code up to the next. `_Pragma("once")` counts as the directive that it stands for.
struct passage {
  std::string directive;  // "include"; empty for code
  SourceLocation at, end;
  std::vector<raw_word> words;  // after the directive's name

  StringRef word(std::size_t index) const { return index < words.size() ? StringRef(words[index].text) : ""; }
  bool includes() const { return directive == "include" || directive == "include_next" || directive == "import"; }
  bool opens_group() const { return StringRef(directive).starts_with("if"); }
  bool ends_branch() const { return StringRef(directive).starts_with("el") || directive == "endif"; }
  bool is_pragma_once() const { return directive == "pragma" && word(0) == "once"; }
};

struct outline {
  std::vector<passage> passages;
  bool has_pragma_once = false;
  std::string guard;  // the macro of an include guard around the whole file, if there is one
};

outline read_outline(const Preprocessor& preprocessor, FileID file);

}  // namespace mathdx::plugin
