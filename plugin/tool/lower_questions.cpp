// Tells matmul_of and launch about each function, before they first ask. <mathdx/attribute.hpp> has the other half.
#include "product/resolve.hpp"
#include "product/values.hpp"
#include "tool/lowering.hpp"

namespace mathdx::plugin {
namespace {

PrintingPolicy source_policy(const ASTContext& context) {
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.FullyQualifiedName = true;
  policy.PrintAsCanonical = true;
  return policy;
}

void spell_arguments(ASTContext& context, ArrayRef<TemplateArgument> arguments, SmallVectorImpl<std::string>& spelt) {
  for (const TemplateArgument& argument : arguments) {
    if (argument.getKind() == TemplateArgument::Pack) {
      spell_arguments(context, argument.pack_elements(), spelt);
    } else if (const std::optional<descriptor> described = read_descriptor(argument)) {
      spelt.push_back(spell_descriptor(context, *described));
    } else {
      llvm::raw_string_ostream out(spelt.emplace_back());
      argument.print(source_policy(context), out, /*IncludeType=*/true);
    }
  }
}

std::string spell_address(ASTContext& context, const FunctionDecl* function) {
  std::string address = "&::";
  llvm::raw_string_ostream out(address);
  function->printQualifiedName(out, source_policy(context));
  if (const TemplateArgumentList* arguments = function->getTemplateSpecializationArgs()) {
    SmallVector<std::string> spelt;
    spell_arguments(context, arguments->asArray(), spelt);
    out << '<' << llvm::join(spelt, ", ") << '>';
  }
  if (function->getDeclContext()->getRedeclContext()->lookup(function->getDeclName()).isSingleResult()) return address;
  return formatv("static_cast<{0}>({1})",
                 context.getPointerType(function->getType()).getAsString(source_policy(context)), address);
}

// The declaration at namespace scope that holds a location, or null.
const Decl* declaration_around(const SourceManager& sources, const DeclContext* scope, SourceLocation at) {
  for (const Decl* declaration : scope->decls()) {
    const SourceRange range = sources.getExpansionRange(declaration->getSourceRange()).getAsRange();
    if (declaration->isImplicit() || range.isInvalid() || !sources.isPointWithin(at, range.getBegin(), range.getEnd()))
      continue;
    const auto* linkage = dyn_cast<LinkageSpecDecl>(declaration);
    if (!isa<NamespaceDecl>(declaration) && (linkage == nullptr || !linkage->hasBraces())) return declaration;
    return declaration_around(sources, cast<DeclContext>(declaration), at);
  }
  return nullptr;
}

// Clang starts a declaration after its attributes, so this looks for the end of whatever comes before.
SourceLocation true_start(const Sema& sema, const Decl* declaration) {
  const SourceManager& sources = sema.SourceMgr;
  const auto [file, offset] = sources.getDecomposedExpansionLoc(declaration->getBeginLoc());
  Lexer lexer(file, sources.getBufferOrFake(file), sources, sema.getLangOpts());
  SourceLocation start;
  bool in_directive = false;
  bool ended = true;
  int brackets = 0;
  for (Token token{}; !lexer.LexFromRawLexer(token) && sources.getFileOffset(token.getLocation()) <= offset;) {
    if (token.isAtStartOfLine()) in_directive = token.is(tok::hash);
    if (ended && !in_directive) start = token.getLocation();
    if (!in_directive)
      brackets += static_cast<int>(token.is(tok::l_square)) - static_cast<int>(token.is(tok::r_square));
    ended = brackets == 0 && (in_directive || token.isOneOf(tok::semi, tok::l_brace, tok::r_brace));
  }
  return start;
}

}  // namespace

void lower_questions(session& unit, source_editor& editor) {
  Sema& sema = unit.sema;
  const SourceManager& sources = sema.SourceMgr;
  std::set<const Decl*> answered;
  for (const question& asked : unit.questions) {
    if (!answered.insert(asked.function->getCanonicalDecl()).second) continue;
    const std::string answer =
        formatv("static_assert(::mathdx::detail::bind<{0}, {1}>::done); ", spell_address(sema.Context, asked.function),
                spell_products(sema.Context, asked.products));
    const SourceLocation at = sources.getExpansionLoc(asked.at);
    const FunctionDecl* definition = written_definition(asked.function);
    const SourceRange body = sources.getExpansionRange(definition->getBody()->getSourceRange()).getAsRange();
    const Decl* asker = declaration_around(sources, sema.Context.getTranslationUnitDecl(), at);
    if (sources.isPointWithin(at, body.getBegin(), body.getEnd())) {
      editor.insert(sema.getLocForEndOfToken(body.getBegin()), answer);
    } else if (asker != nullptr && !sources.isInSystemHeader(at) &&
               sources.isBeforeInTranslationUnit(body.getEnd(), at)) {
      editor.insert(true_start(sema, asker), answer);
    } else {
      // Such a question comes from a function template, which is instantiated at the end of the file.
      editor.insert(sources.getLocForEndOfFile(sources.getMainFileID()), "\n" + answer);
    }
  }
}

}  // namespace mathdx::plugin
