// A file's directives and the code between them, in every branch, with no macro expanded.
#include "tool/outline.hpp"

namespace mathdx::plugin {
namespace {

std::string find_guard(ArrayRef<passage> passages) {
  if (passages.size() < 3 || passages[1].directive != "define") return "";
  const StringRef macro = passages[1].word(0);
  std::string test = passages[0].directive + " ";
  for (const raw_word& word : passages[0].words) test += word.text == "(" || word.text == ")" ? "" : word.text;
  if (test != ("ifndef " + macro).str() && test != ("if !defined" + macro).str()) return "";
  int depth = 0;
  for (const passage& one : passages.drop_back()) {
    if (one.ends_branch() && depth == 1) return "";
    depth += static_cast<int>(one.opens_group()) - static_cast<int>(one.directive == "endif");
  }
  return macro.str();
}

// Makes a passage of its own of a _Pragma("once") that has just been read.
void split_off_pragma_once(std::vector<passage>& passages) {
  std::vector<raw_word>& words = passages.back().words;
  if (words.size() < 4 || words.end()[-4].text != "_Pragma" || words.end()[-2].text != "\"once\"") return;
  const passage pragma{"pragma", words.end()[-4].at, words.back().end, {{{}, {}, "once"}}};
  words.resize(words.size() - 4);
  passages.push_back(pragma);
}

}  // namespace

outline read_outline(const Preprocessor& preprocessor, FileID file) {
  const SourceManager& sources = preprocessor.getSourceManager();
  Lexer lexer(file, sources.getBufferOrFake(file), sources, preprocessor.getLangOpts());
  outline read;
  std::vector<passage>& passages = read.passages;
  bool in_code = false;
  for (Token token{}; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
    const raw_word word{token.getLocation(), token.getEndLoc(), preprocessor.getSpelling(token)};
    if (token.isAtStartOfLine() && token.is(tok::hash)) {
      passages.push_back({"#", word.at, word.end, {}});
      in_code = false;
      continue;
    }
    in_code |= token.isAtStartOfLine() || passages.empty();
    if (in_code && (passages.empty() || !passages.back().directive.empty())) passages.push_back({"", word.at, {}, {}});
    passage& last = passages.back();
    last.end = word.end;
    if (last.directive == "#") {
      last.directive = word.text;
    } else {
      last.words.push_back(word);
      if (in_code) split_off_pragma_once(passages);
    }
  }
  read.has_pragma_once = llvm::any_of(passages, std::mem_fn(&passage::is_pragma_once));
  read.guard = find_guard(passages);
  return read;
}

}  // namespace mathdx::plugin
