// The rule, for Make or Ninja, that says what a lowered file depends on.
#include "tool/depfile.hpp"

namespace mathdx::plugin {
namespace {

constexpr StringRef next_dependency = " \\\n  ";

// Make reads these as syntax, or Ninja as the end of a path, and the two share no escape for them.
constexpr StringRef unescapable = "\n\r\t\\;|=*<>^`";

llvm::Error append_for_make(std::string& rule, StringRef path, bool is_target) {
  for (const char c : path) {
    if (unescapable.contains(c) || (is_target && c == '%')) {
      return llvm::createStringError("a depfile cannot name '" + path + "', which has a '" +
                                     Lexer::Stringify(StringRef(&c, 1)) + "' in it; rename it, or drop --depfile");
    }
    if (c == ' ' || c == '#' || c == ':') rule += '\\';
    rule.append(c == '$' ? 2 : 1, c);
  }
  return llvm::Error::success();
}

// A depfile has no room for a comment, so it is known by its shape: one rule, with an absolute path on each line.
bool is_depfile(StringRef text) {
  if (!text.consume_back("\n")) return false;
  SmallVector<StringRef> lines;
  text.split(lines, next_dependency);
  return lines.size() > 1 && lines.front().ends_with(":") && text.count('\n') == lines.size() - 1 &&
         llvm::all_of(llvm::drop_begin(lines), [](StringRef line) { return line.starts_with("/"); });
}

}  // namespace

llvm::Expected<output> make_depfile(StringRef path, StringRef target, const std::set<std::string>& dependencies) {
  std::string rule;
  if (llvm::Error failure = append_for_make(rule, target, /*is_target=*/true)) return failure;
  rule += ':';
  for (const std::string& dependency : dependencies) {
    rule += next_dependency;
    if (llvm::Error failure = append_for_make(rule, dependency, /*is_target=*/false)) return failure;
  }
  return output{path.str(), rule + "\n", "a depfile of mathdx lower", is_depfile};
}

}  // namespace mathdx::plugin
