// The user's own expressions in an attribute, as text that nvcc evaluates again in the function's body.
#include "tool/attribute_text.hpp"

#include "families/table.hpp"
#include "tool/source_names.hpp"

namespace mathdx::plugin {
namespace {

using renamings = std::map<SourceLocation, std::string>;

// In the body a parameter hides a name, and so may the class or namespace of a function that is defined outside it.
void qualify_hidden_names(const FunctionDecl* function, const Stmt* code, renamings& names) {
  if (code == nullptr) return;
  for (const Stmt* child : code->children()) qualify_hidden_names(function, child, names);
  const auto* use = dyn_cast<DeclRefExpr>(code);
  if (use == nullptr || use->hasQualifier()) return;
  const NamedDecl* named = use->getDecl();
  if (named->isTemplated() || named->isTemplateParameter() || named->getParentFunctionOrMethod() != nullptr) return;
  const auto hides = [&](const ParmVarDecl* parameter) { return parameter->getDeclName() == named->getDeclName(); };
  if (llvm::any_of(function->parameters(), hides) || (function->getQualifier() && named->getIdentifier() != nullptr)) {
    names[use->getLocation()] = spell_qualified(function->getASTContext(), named);
  }
}

CharSourceRange in_file(const Sema& sema, SourceRange range) {
  return Lexer::makeFileCharRange(CharSourceRange::getTokenRange(range), sema.SourceMgr, sema.getLangOpts());
}

std::vector<Token> raw_tokens(const Sema& sema, CharSourceRange range) {
  const auto [file, offset] = sema.SourceMgr.getDecomposedLoc(range.getBegin());
  const StringRef text = sema.SourceMgr.getBufferData(file);
  Lexer lexer(sema.SourceMgr.getLocForStartOfFile(file), sema.getLangOpts(), text.begin(), text.begin() + offset,
              text.end());
  std::vector<Token> tokens;
  for (Token token{}; lexer.LexFromRawLexer(token), token.getLocation() < range.getEnd();) tokens.push_back(token);
  return tokens;
}

std::string joined(const Sema& sema, ArrayRef<Token> tokens, const renamings& names = {}) {
  std::string text;
  SourceLocation previous_end;
  for (const Token& token : tokens) {
    if (!text.empty() && token.getLocation() != previous_end) text += ' ';
    const auto renamed = names.find(token.getLocation());
    text += renamed != names.end() ? " " + renamed->second : sema.PP.getSpelling(token);
    previous_end = token.getEndLoc();
  }
  return text;
}

// The tokens that hold a range's ends, and those between. A range may end at the second half of `>>`.
ArrayRef<Token> tokens_of(ArrayRef<Token> tokens, SourceRange range) {
  const auto index_of = [&](SourceLocation at) {
    return tokens.take_until([&](const Token& token) { return token.getLocation() <= at && at < token.getEndLoc(); })
        .size();
  };
  return tokens.take_front(index_of(range.getEnd()) + 1).drop_front(index_of(range.getBegin()));
}

// Whether the values, as they are written, say all: no directive is in the attribute, no macro outside its values,
// and no built-in macro, which means something else at another place.
bool values_say_all(const Sema& sema, const written_product& written, ArrayRef<Token> expanded) {
  const SourceManager& sources = sema.SourceMgr;
  const SourceLocation name = expanded.front().getLocation();
  if (name.isMacroID() || !sources.isWrittenInSameFile(name, written.end)) return false;
  std::set<SourceLocation> explained;
  for (const Token& token : expanded) {
    if (token.isLiteral() && sources.isWrittenInScratchSpace(sources.getSpellingLoc(token.getLocation()))) return false;
    explained.insert(token.getLocation());
  }
  for (const entry& one : written.entries) {
    const CharSourceRange value = in_file(sema, one.spelling.value);
    if (value.isInvalid()) return false;
    for (const Token& token : raw_tokens(sema, value)) {
      if (token.isNot(tok::hash)) explained.insert(token.getLocation());
    }
  }
  return llvm::all_of(raw_tokens(sema, in_file(sema, {name, written.end})),
                      [&](const Token& token) { return explained.contains(token.getLocation()); });
}

// While MATHDX_ATTRIBUTE is no macro, the text that gave the attribute expands to its arguments.
std::string assert_expansion(const Sema& sema, const source_editor& editor, const written_product& written,
                             ArrayRef<Token> expanded) {
  const SourceLocation begin = expanded[expanded.front().getLocation().isFileID() ? 1 : 0].getLocation();
  const CharSourceRange range = sema.SourceMgr.getExpansionRange(SourceRange(begin, written.end));
  const StringRef source = Lexer::getSourceText(range, sema.SourceMgr, sema.getLangOpts());
  return "\n#pragma push_macro(\"MATHDX_ATTRIBUTE\")\n#undef MATHDX_ATTRIBUTE\n" +
         editor.line_marker(range.getBegin()) +
         assertion(
             "::mathdx::detail::holds_tokens(MATHDX_TEXT(" + source + "), " +
                 string_literal(joined(sema, expanded.drop_front())) + ")",
             "the macros in this attribute expand differently under nvcc than under mathdx lower" + differing_macros) +
         "\n#pragma pop_macro(\"MATHDX_ATTRIBUTE\")\n" + editor.line_marker(range.getBegin());
}

bool has_name_in_macro(const renamings& names) {
  return llvm::any_of(llvm::make_first_range(names), [](SourceLocation at) { return at.isMacroID(); });
}

}  // namespace

void attribute_tokens::watch(const Token& token) {
  if (open_.empty() && (token.isNot(tok::identifier) || find_family(token.getIdentifierInfo()->getName()) == nullptr))
    return;
  open_.push_back(token);
  depth_ += static_cast<int>(token.is(tok::l_paren)) - static_cast<int>(token.is(tok::r_paren));
  if (open_.size() == 1 || depth_ > 0) return;
  attributes_[token.getLocation()] = std::exchange(open_, {});
  depth_ = 0;
}

attribute_text spell_attribute(session& unit, const source_editor& editor, const FunctionDecl* function,
                               const written_product& written, ArrayRef<Token> tokens) {
  const Sema& sema = unit.sema;
  renamings names;
  for (const Token& token : tokens) {
    if (unit.library_names.contains(token.getLocation()))
      names[token.getLocation()] = "::mathdx::" + sema.PP.getSpelling(token);
  }
  for (const entry& one : written.entries) {
    for (const Expr* value : one.values) qualify_hidden_names(function, value, names);
  }
  const bool keeps_macros = values_say_all(sema, written, tokens) && !has_name_in_macro(names);
  const std::string type = ("::mathdx::" + written.kind->words.descriptor).str();
  std::map<int, std::string> parts;
  for (const entry& one : written.entries) {
    const std::string value = keeps_macros ? joined(sema, raw_tokens(sema, in_file(sema, one.spelling.value)), names)
                                           : joined(sema, tokens_of(tokens, one.spelling.value), names);
    if (one.key == entry::whole_descriptor) {
      parts[one.part] = value;
    } else {
      parts.try_emplace(one.part, "::mathdx::detail::written_part<" + type + ">{}").first->second +=
          // In launch bounds, nvcc cannot substitute into braces that have no type.
          formatv(".with(&{0}::{1}, {2}{3})", type, written.kind->keys()[one.key].name,
                  StringRef(value).starts_with("{") ? "::mathdx::detail::written_value" : "", value);
    }
  }
  return {"::mathdx::detail::as_written<" + type + ">(" + llvm::join(llvm::make_second_range(parts), ", ") + ")",
          keeps_macros ? "" : assert_expansion(sema, editor, written, tokens)};
}

std::optional<std::string> spell_in_body(Sema& sema, const FunctionDecl* function, const Expr* expression) {
  const CharSourceRange range = in_file(sema, expression->getSourceRange());
  if (range.isInvalid()) return std::nullopt;
  const std::vector<Token> tokens = raw_tokens(sema, range);
  renamings names, in_arguments;
  qualify_hidden_names(function, expression, in_arguments);
  for (const auto& [at, name] : in_arguments) {
    const SourceLocation spelt = sema.SourceMgr.getSpellingLoc(at);
    if (spelt < range.getBegin() || range.getEnd() <= spelt) return std::nullopt;
    names[spelt] = name;
  }
  if (llvm::any_of(tokens, [](const Token& token) { return token.is(tok::hash); })) return std::nullopt;
  return joined(sema, tokens, names);
}

}  // namespace mathdx::plugin
