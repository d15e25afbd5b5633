// Where the user wrote each key of a product, for diagnostics and fix-its.
#include "model/spelling.hpp"

namespace mathdx::plugin {
namespace {

int nesting(const Token& token) {
  if (token.isOneOf(tok::l_brace, tok::l_paren, tok::l_square)) return 1;
  return token.isOneOf(tok::r_brace, tok::r_paren, tok::r_square) ? -1 : 0;
}

// The tokens up to a semicolon, or to the end of the first outermost bracket.
std::vector<Token> lex_declaration(const Sema& sema, SourceLocation start) {
  const auto [file, offset] = sema.SourceMgr.getDecomposedLoc(start);
  const StringRef text = sema.SourceMgr.getBufferData(file);
  Lexer lexer(sema.SourceMgr.getLocForStartOfFile(file), sema.getLangOpts(), text.begin(), text.begin() + offset,
              text.end());
  std::vector<Token> tokens;
  int depth = 0;
  for (Token token{}; !lexer.LexFromRawLexer(token) && token.isNot(tok::semi);) {
    tokens.push_back(token);
    depth += nesting(token);
    if (nesting(token) < 0 && depth <= 0) break;
  }
  return tokens;
}

// Removes and returns the tokens before the next comma or closing bracket of this level.
ArrayRef<Token> take_item(ArrayRef<Token>& tokens) {
  std::size_t length = 0;
  for (int depth = 0; length < tokens.size(); ++length) {
    depth += nesting(tokens[length]);
    if (depth < 0 || (depth == 0 && tokens[length].is(tok::comma))) break;
  }
  const ArrayRef<Token> item = tokens.take_front(length);
  tokens = tokens.drop_front(std::min(length + 1, tokens.size()));
  return item;
}

SourceRange range_of(ArrayRef<Token> tokens) { return {tokens.front().getLocation(), tokens.back().getLocation()}; }

}  // namespace

key_spelling product_spelling::of(StringRef key) const {
  const auto found = keys.find(key);
  return found != keys.end() ? found->second : key_spelling{.key = at, .value = at};
}

key_spellings scan_keys(const Sema& sema, std::span<const key_info> known, SourceLocation start) {
  key_spellings keys;
  if (start.isInvalid() || start.isMacroID()) return keys;
  const std::vector<Token> tokens = lex_declaration(sema, start);
  for (std::size_t i = 0; i + 3 < tokens.size(); ++i) {
    if (tokens[i].isNot(tok::period) || tokens[i + 1].isNot(tok::raw_identifier)) continue;
    const std::optional<int> key = find_key(known, tokens[i + 1].getRawIdentifier());
    if (!key || tokens[i + 2].isNot(tok::equal)) continue;
    ArrayRef<Token> rest = ArrayRef(tokens).drop_front(i + 3);
    const ArrayRef<Token> value = take_item(rest);
    if (value.empty()) continue;
    key_spelling spelling{.key = tokens[i].getLocation(), .value = range_of(value)};
    if (value.front().is(tok::l_brace)) {
      for (ArrayRef<Token> inner = value.drop_front(); !inner.empty();) {
        if (const auto element = take_item(inner); !element.empty()) spelling.elements.push_back(range_of(element));
      }
    }
    keys[known[*key].name] = spelling;
  }
  return keys;
}

}  // namespace mathdx::plugin
