// The declarations of <mathdx/mathdx.hpp>, as the user's translation unit sees them.
#include "base/library.hpp"

namespace mathdx::plugin {
namespace {

template <class Kind>
Kind* find_in(ASTContext& context, const DeclContext* scope, StringRef name) {
  return scope != nullptr ? scope->lookup(&context.Idents.get(name)).find_first<Kind>() : nullptr;
}

}  // namespace

NamedDecl* find_in_library(ASTContext& context, StringRef name) {
  const auto* outer = find_in<NamespaceDecl>(context, context.getTranslationUnitDecl(), "mathdx");
  if (auto* found = find_in<NamedDecl>(context, find_in<NamespaceDecl>(context, outer, "detail"), name)) return found;
  return find_in<NamedDecl>(context, outer, name);
}

bool is_ours(const Decl* declaration) {
  if (declaration == nullptr) return false;
  const NamespaceDecl* outermost = nullptr;
  for (const DeclContext* scope = declaration->getDeclContext(); scope != nullptr; scope = scope->getParent()) {
    if (const auto* space = dyn_cast<NamespaceDecl>(scope)) outermost = space;
  }
  return outermost != nullptr && outermost->getName() == "mathdx";
}

bool is_ours(const Decl* declaration, StringRef name) {
  const auto* named = dyn_cast_or_null<NamedDecl>(declaration);
  return named != nullptr && named->getIdentifier() != nullptr && named->getName() == name && is_ours(declaration);
}

const ClassTemplateSpecializationDecl* as_specialization(QualType type, StringRef name) {
  const auto* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  return is_ours(record, name) ? dyn_cast<ClassTemplateSpecializationDecl>(record) : nullptr;
}

bool in_library(ASTContext& context, SourceLocation location) {
  const NamedDecl* landmark = find_in_library(context, "presence");
  if (landmark == nullptr || location.isInvalid()) return false;
  const SourceManager& sources = context.getSourceManager();
  const auto path_of = [&](SourceLocation where) { return sources.getFilename(sources.getExpansionLoc(where)); };
  // It is declared in <root>/core/key.hpp.
  const StringRef root = llvm::sys::path::parent_path(llvm::sys::path::parent_path(path_of(landmark->getLocation())));
  StringRef path = path_of(location);
  return path.consume_front(root) && path.starts_with("/");
}

NamedDecl* find_member(Sema& sema, QualType type, StringRef name) {
  CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || type->isDependentType() || !sema.isCompleteType(record->getLocation(), type)) return nullptr;
  LookupResult found(sema, sema.PP.getIdentifierInfo(name), record->getLocation(), Sema::LookupOrdinaryName);
  found.suppressDiagnostics();
  sema.LookupQualifiedName(found, record->getDefinition());
  return found.isSingleResult() ? found.getFoundDecl() : nullptr;
}

std::optional<long long> member_value(Sema& sema, QualType type, StringRef name) {
  auto* member = dyn_cast_or_null<VarDecl>(find_member(sema, type, name));
  if (member == nullptr || member->isInvalidDecl()) return std::nullopt;
  // Naming the member instantiates its initialiser.
  const Expr* use = sema.BuildDeclRefExpr(member, member->getType(), VK_LValue, member->getLocation());
  Expr::EvalResult result;
  if (use->isValueDependent() || !use->EvaluateAsInt(result, sema.Context)) return std::nullopt;
  return result.Val.getInt().getExtValue();
}

bool is_grid_constant_type(Sema& sema, QualType type) {
  return isa_and_nonnull<TypeDecl>(find_member(sema, type, "mathdx_grid_constant"));
}

// A descriptor or a layout among the arguments prints as several lines of braces.
std::string shortened(std::string name) {
  constexpr std::size_t longest = 100;
  const std::size_t open = name.find('<');
  const std::size_t close = name.rfind('>');
  const bool is_noisy = name.size() > longest || name.find('{') != std::string::npos;
  if (is_noisy && open < close && close != std::string::npos) name.replace(open + 1, close - open - 1, "...");
  return name;
}

std::string print_type(QualType type, const ASTContext& context) {
  PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  return shortened(type.getAsString(policy));
}

}  // namespace mathdx::plugin
