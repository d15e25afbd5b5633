// Feeds the parser tokens of our own. Everything that leans on the parser's inner workings is here.
#include "frontend/tokens.hpp"

#include <clang/Basic/Version.h>
#include <clang/Parse/Parser.h>

static_assert(CLANG_VERSION_MAJOR == 22, "check this file against the parser before moving to another Clang");

namespace mathdx::plugin {
namespace {

Token next_token(Preprocessor& preprocessor) {
  Token token{};
  preprocessor.Lex(token);
  return token;
}

// These are accepted only before a block's first statement.
bool must_open_block(const Token& token) {
  return token.isOneOf(tok::annot_pragma_fp, tok::annot_pragma_fp_contract, tok::annot_pragma_float_control,
                       tok::annot_pragma_fenv_access, tok::annot_pragma_fenv_round, tok::annot_pragma_cx_limited_range);
}

// Reads a constructor's initialisers and its opening brace: the first that does not follow a member's name.
void read_initializers(Preprocessor& preprocessor, SmallVectorImpl<Token>& read) {
  bool after_initializer = false;
  for (int depth = 0;;) {
    const Token token = read.emplace_back(next_token(preprocessor));
    if (token.is(tok::eof) || (depth == 0 && after_initializer && token.is(tok::l_brace))) return;
    if (token.isOneOf(tok::l_paren, tok::l_brace)) ++depth;
    if (token.isOneOf(tok::r_paren, tok::r_brace)) --depth;
    after_initializer = token.isOneOf(tok::r_paren, tok::r_brace, tok::ellipsis);
  }
}

// The preprocessor has room for one watcher, which an editor uses, and no way to ask for it. An explicit instantiation
// may name a private member.
token_watcher& watcher_of(Preprocessor& preprocessor);
template <token_watcher Preprocessor::* Member>
struct watcher_access {
  friend token_watcher& watcher_of(Preprocessor& preprocessor) { return preprocessor.*Member; }
};
template struct watcher_access<&Preprocessor::OnToken>;

}  // namespace

void add_token_watcher(Preprocessor& preprocessor, token_watcher watcher) {
  preprocessor.setTokenWatcher(
      [earlier = std::move(watcher_of(preprocessor)), later = std::move(watcher)](const Token& token) mutable {
        if (earlier) earlier(token);
        later(token);
      });
}

void edit_parenthesised(Preprocessor& preprocessor, const Token& opening,
                        llvm::function_ref<void(MutableArrayRef<Token>)> edit) {
  if (preprocessor.isBacktrackEnabled()) return;
  SmallVector<Token> tokens{opening};
  for (int depth = 1; depth > 0 && tokens.back().isNot(tok::eof);) {
    const Token& token = tokens.emplace_back(next_token(preprocessor));
    if (token.isOneOf(tok::l_paren, tok::l_brace, tok::l_square)) ++depth;
    if (token.isOneOf(tok::r_paren, tok::r_brace, tok::r_square)) --depth;
  }
  edit(tokens);
  const std::size_t count = tokens.size() - 1;
  auto stream = std::make_unique<Token[]>(count);
  llvm::copy(llvm::drop_begin(tokens), stream.get());
  preprocessor.EnterTokenStream(std::move(stream), count, /*DisableMacroExpansion=*/true, /*IsReinject=*/true);
}

const Token& current_token(const Sema& sema) {
  // Sema has no pointer to the parser, but the parser registers itself as the preprocessor's completion handler.
  return static_cast<const Parser*>(sema.PP.getCodeCompletionHandler())->getCurToken();
}

token_list& token_list::text(const Twine& code) {
  const std::string spelt = code.str();
  Token whole{};
  sema_.PP.CreateString(spelt, whole, at_, at_);
  Lexer lexer({}, sema_.getLangOpts(), spelt.data(), spelt.data(), spelt.data() + spelt.size());
  for (Token token{}; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
    const auto offset = static_cast<int>(lexer.getCurrentBufferOffset() - token.getLength());
    token.setLocation(whole.getLocation().getLocWithOffset(offset));
    if (token.is(tok::raw_identifier)) sema_.PP.LookUpIdentifierInfo(token);
    // It points into `spelt`, and without it Clang reads the token's location.
    if (token.isLiteral()) token.setLiteralData(nullptr);
    tokens_.push_back(token);
  }
  return *this;
}

token_list& token_list::name(const IdentifierLoc& identifier) {
  Token& token = text("_").tokens_.back();
  token.setIdentifierInfo(identifier.getIdentifierInfo());
  token.setLength(identifier.getIdentifierInfo()->getLength());
  token.setLocation(identifier.getLoc());
  return *this;
}

token_list& token_list::number(long long value) {
  ASTContext& context = sema_.Context;
  const llvm::APSInt bits = context.MakeIntValue(static_cast<uint64_t>(value), context.LongLongTy);
  return this->value(IntegerLiteral::Create(context, bits, context.LongLongTy, at_));
}

token_list& token_list::value(Expr* expression) {
  return annotation(tok::annot_primary_expr, ExprResult(expression).getAsOpaquePointer());
}

token_list& token_list::type(QualType written) {
  const ParsedType parsed = sema_.CreateParsedType(written, sema_.Context.getTrivialTypeSourceInfo(written, at_));
  return annotation(tok::annot_typename, parsed.getAsOpaquePtr());
}

token_list& token_list::annotation(tok::TokenKind kind, void* payload) {
  Token& token = text("_").tokens_.back();
  token.setKind(kind);
  token.setAnnotationEndLoc(token.getLocation());
  token.setAnnotationValue(payload);
  return *this;
}

void token_list::inject_here() { push_back_to_lexer({}, next_token(sema_.PP)); }

void token_list::inject_into_body(std::size_t replaced) {
  SmallVector<Token> opening;
  if (current_token(sema_).is(tok::colon)) read_initializers(sema_.PP, opening);
  if (!opening.empty() && opening.back().is(tok::eof)) {
    tokens_.clear();
    const Token end = opening.pop_back_val();
    push_back_to_lexer(opening, end);
    return;
  }
  Token next = next_token(sema_.PP);
  for (; must_open_block(next); next = next_token(sema_.PP)) opening.push_back(next);
  for (std::size_t i = 0; i < replaced; ++i) next = next_token(sema_.PP);
  push_back_to_lexer(opening, next);
}

void token_list::push_back_to_lexer(ArrayRef<Token> before, const Token& after) {
  const std::size_t count = before.size() + tokens_.size() + 1;
  auto stream = std::make_unique<Token[]>(count);
  *llvm::copy(tokens_, llvm::copy(before, stream.get())) = after;
  sema_.PP.EnterTokenStream(std::move(stream), count, /*DisableMacroExpansion=*/true, /*IsReinject=*/true);
}

}  // namespace mathdx::plugin
