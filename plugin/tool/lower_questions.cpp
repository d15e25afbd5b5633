// Tells matmul_of and launch about each function, before they first ask. <mathdx/kernel/attribute.hpp> has the other
// half.
#include "frontend/resolve.hpp"
#include "model/placement.hpp"
#include "tool/descriptor_text.hpp"
#include "tool/lowering.hpp"
#include "tool/source_names.hpp"

namespace mathdx::plugin {
namespace {

// A class among template arguments that cannot be named at namespace scope, or null.
const TagDecl* local_class_in(ArrayRef<TemplateArgument> arguments) {
  for (const TemplateArgument& argument : arguments) {
    const TagDecl* found = nullptr;
    if (argument.getKind() == TemplateArgument::Pack) found = local_class_in(argument.pack_elements());
    if (argument.getKind() == TemplateArgument::Type) {
      const TagDecl* tag = argument.getAsType().getNonReferenceType()->getPointeeOrArrayElementType()->getAsTagDecl();
      if (tag != nullptr && (tag->getParentFunctionOrMethod() != nullptr || !tag->hasNameForLinkage())) return tag;
      const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(tag);
      if (instance != nullptr) found = local_class_in(instance->getTemplateArgs().asArray());
    }
    if (found != nullptr) return found;
  }
  return nullptr;
}

bool can_be_named(session& unit, const question& asked) {
  const TemplateArgumentList* arguments = asked.function->getTemplateSpecializationArgs();
  const TagDecl* local = arguments != nullptr ? local_class_in(arguments->asArray()) : nullptr;
  if (local == nullptr) return true;
  unit.report.error({"lower", asked.at,
                     formatv("cannot name '{0}' for nvcc, because '{1}' has no name outside its function; define the "
                             "type at namespace scope",
                             name_in_messages(asked.function), name_in_messages(local))});
  return false;
}

// The declaration in `scope`, or in a namespace there, that holds a location. Null if none does.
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

// The body of the member function that holds a location, or null.
const Stmt* method_body_around(const SourceManager& sources, const Decl* declaration, SourceLocation at) {
  const auto* record = dyn_cast_or_null<CXXRecordDecl>(declaration);
  if (record == nullptr || record->isTemplated()) return nullptr;
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(declaration_around(sources, record, at));
  const Stmt* body = method != nullptr ? method->getBody() : nullptr;
  return body != nullptr && body->getBeginLoc().isFileID() && sources.isBeforeInTranslationUnit(body->getBeginLoc(), at)
             ? body
             : nullptr;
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

// nvcc spells a kernel's template arguments for the host compiler as it first met them, and cannot spell a product's
// type that it met by way of matmul_type.
void introduce_product_types(session& unit, source_editor& editor) {
  Sema& sema = unit.sema;
  std::map<std::string, std::string> arguments;  // by descriptor
  for (const FunctionDecl* kernel : unit.entry_points) {
    for (const ClassTemplateSpecializationDecl* type : products_among_arguments(kernel)) {
      const std::vector<product> all = siblings_of(unit, type).all;
      if (all.size() == 1)
        arguments[spell_descriptor(sema.Context, all[0].described)] = spell_class(sema.Context, type);
    }
  }
  for (const resolution& resolved : unit.unattached) {
    const product& only = resolved.products.front();
    const auto type = arguments.find(spell_descriptor(sema.Context, only.described));
    if (type == arguments.end()) continue;
    const Decl* asker = declaration_around(sema.SourceMgr, sema.Context.getTranslationUnitDecl(),
                                           sema.SourceMgr.getExpansionLoc(only.spelling.at));
    if (asker != nullptr) editor.insert(true_start(sema, asker), "static_assert(sizeof(" + type->second + "*) > 0); ");
  }
}

}  // namespace

void lower_questions(session& unit, source_editor& editor, const body_lowerer& bodies) {
  Sema& sema = unit.sema;
  const SourceManager& sources = sema.SourceMgr;
  introduce_product_types(unit, editor);
  std::set<const Decl*> answered;
  for (const question& asked : unit.questions) {
    if (!answered.insert(asked.function->getCanonicalDecl()).second || !can_be_named(unit, asked)) continue;
    const std::string address = spell_address(sema.Context, asked.function);
    std::string answer = "static_assert(::mathdx::detail::bind<" + address;
    for (const product& one : asked.products) answer += ", " + spell_descriptor(sema.Context, one.described);
    answer += ">::done); ";
    if (asked.is_bodyless()) answer += "static_assert(::mathdx::detail::bind_bodyless<" + address + ">::done); ";
    if (const std::string facts = bodies.facts_of(address); !facts.empty()) {
      answer += "static_assert(::mathdx::detail::bind_body_facts<" + address + ", " + facts + ">::done); ";
    }
    const SourceLocation at = sources.getExpansionLoc(asked.at);
    const FunctionDecl* definition = written_definition(asked.function);
    const SourceRange body = sources.getExpansionRange(definition->getBody()->getSourceRange()).getAsRange();
    const Decl* asker = declaration_around(sources, sema.Context.getTranslationUnitDecl(), at);
    const bool is_before_asker = asker != nullptr && sources.isBeforeInTranslationUnit(
                                                         body.getEnd(), sources.getExpansionLoc(asker->getBeginLoc()));
    if (sources.isPointWithin(at, body.getBegin(), body.getEnd())) {
      editor.insert(sema.getLocForEndOfToken(body.getBegin()), answer);
    } else if (const Stmt* method = method_body_around(sources, asker, at); method != nullptr && !is_before_asker) {
      editor.insert(sema.getLocForEndOfToken(method->getBeginLoc()), answer);
    } else if (is_before_asker && !sources.isInSystemHeader(at)) {
      editor.insert(true_start(sema, asker), answer);
    } else {
      // Such a question comes from a function template, which is instantiated at the end of the file.
      editor.insert(sources.getLocForEndOfFile(sources.getMainFileID()), "\n" + answer);
    }
  }
}

}  // namespace mathdx::plugin
