// Stops nvcc at an attribute that Clang skipped. nvcc would ignore it, and use the product of the one that Clang saw.
#include "families/table.hpp"
#include "tool/lowering.hpp"

namespace mathdx::plugin {
namespace {

bool starts_attribute(ArrayRef<std::string> words) {
  return words.size() >= 4 && words[0] == "mathdx" && (words[1] == "::" || words[1] == ":") &&
         find_family(words[2]) != nullptr && words[3] == "(";
}

struct attribute_search {
  Preprocessor& preprocessor;
  SourceLocation at;  // whose macros count
  std::set<const MacroInfo*> seen{};

  // The first word that starts an attribute, or names a macro that holds one.
  std::optional<std::size_t> find(ArrayRef<std::string> words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const bool is_called = i + 1 == words.size() || words[i + 1] == "(";
      if (starts_attribute(words.drop_front(i)) || holds_attribute(words[i], is_called)) return i;
    }
    return std::nullopt;
  }

  bool holds_attribute(StringRef name, bool is_called) {
    const MacroInfo* macro =
        preprocessor.getMacroDefinitionAtLoc(preprocessor.getIdentifierInfo(name), at).getMacroInfo();
    if (macro == nullptr || (macro->isFunctionLike() && !is_called) || !seen.insert(macro).second) return false;
    std::vector<std::string> words;
    for (const Token& token : macro->tokens()) words.push_back(preprocessor.getSpelling(token));
    return find(words).has_value();
  }
};

}  // namespace

void forbid_skipped_attributes(Preprocessor& preprocessor, include_graph& graph, FileID file, source_editor& editor) {
  for (const passage& one : graph.read_file(file).passages) {
    const bool is_macro = one.directive == "define" && !one.words.empty();
    if ((!is_macro && !one.directive.empty()) || !graph.was_skipped(one.at)) continue;
    std::vector<std::string> words;
    for (const raw_word& word : llvm::drop_begin(one.words, is_macro ? 1 : 0)) words.push_back(word.text);
    if (const std::optional<std::size_t> found = attribute_search{preprocessor, one.at}.find(words)) {
      editor.insert(is_macro ? one.at : one.words[*found].at,
                    error_directive(skipped_branch + "the attribute of a product" + differing_macros));
    }
  }
}

}  // namespace mathdx::plugin
