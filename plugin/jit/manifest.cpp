#include "jit/manifest.hpp"

#include <llvm/ADT/MapVector.h>

#include "jit/constants.hpp"
#include "jit/exporter.hpp"

namespace mathdx::plugin {
namespace {

namespace json = llvm::json;

// What the source declares at the scope of a namespace, each with its qualified name.
struct declarations {
  template <class Declaration>
  using named = llvm::MapVector<Declaration*, std::string>;

  named<FunctionDecl> kernels, undefined;
  named<FunctionTemplateDecl> templates;
  named<VarDecl> constants, variables;
  FunctionDecl* requested = nullptr;

  void add_all(const DeclContext* scope, const std::string& prefix) {
    // Those of the precompiled header stay on disk.
    for (Decl* each : scope->noload_decls()) {
      const bool is_system = each->getASTContext().getSourceManager().isInSystemHeader(each->getLocation());
      if (!each->isFromASTFile() && !is_system && !each->isInvalidDecl()) add(each, prefix);
    }
  }

  void add(Decl* declaration, const std::string& prefix) {
    if (const auto* const linkage = dyn_cast<LinkageSpecDecl>(declaration)) return add_all(linkage, prefix);
    const auto* const declared = dyn_cast<NamedDecl>(declaration);
    if (declared == nullptr || !declared->getDeclName().isIdentifier()) return;
    const std::string name = prefix + declared->getName().str();
    if (const auto* const space = dyn_cast<NamespaceDecl>(declaration)) {
      if (name != "mathdx") add_all(space, space->isAnonymousNamespace() || space->isInline() ? prefix : name + "::");
    } else if (auto* const function = dyn_cast<FunctionDecl>(declaration)) {
      if (function->isUsed() && !function->isDefined()) undefined.try_emplace(function, name);
      if (name == "mathdx_request") find_request(function);
      if (function->hasAttr<CUDAGlobalAttr>() && function->isFirstDecl() && function->isDefined() &&
          function->getTemplatedKind() == FunctionDecl::TK_NonTemplate)
        kernels.try_emplace(function->getDefinition(), name);
    } else if (auto* const pattern = dyn_cast<FunctionTemplateDecl>(declaration)) {
      if (pattern->getTemplatedDecl()->hasAttr<CUDAGlobalAttr>() && pattern->isFirstDecl())
        templates.try_emplace(pattern->getMostRecentDecl(), name);
    } else if (auto* const variable = dyn_cast<VarDecl>(declaration)) {
      add_variable(variable, name);
    }
  }

  void find_request(const FunctionDecl* function) {
    for (const Decl* each : function->decls()) {
      const auto* const alias = dyn_cast<TypeAliasDecl>(each);
      const auto* const asked = alias != nullptr ? alias->getUnderlyingType()->getAs<DecltypeType>() : nullptr;
      auto* const call = asked != nullptr ? dyn_cast<CallExpr>(asked->getUnderlyingExpr()->IgnoreImplicit()) : nullptr;
      if (call != nullptr) requested = call->getDirectCallee();
    }
  }

  void add_variable(VarDecl* variable, const std::string& name) {
    if (variable->isTemplated() || isa<VarTemplateSpecializationDecl>(variable)) return;
    if (variable->isConstexpr()) {
      constants.try_emplace(variable, name);
    } else if (variable->hasAttr<CUDADeviceAttr>() && !variable->getType().isConstQualified()) {
      variables.try_emplace(variable, name);
    }
  }
};

// Overloads share a name, so each has a list.
void append(json::Object& all, const std::string& name, json::Object one) {
  all.try_emplace(name, json::Array{}).first->second.getAsArray()->push_back(std::move(one));
}

// By their symbols, which is all that ptxas knows of them.
json::Object places_of(const declarations::named<FunctionDecl>& functions, ASTContext& context) {
  ASTNameGenerator symbols(context);
  json::Object places;
  for (const auto& [function, name] : functions) {
    const SourceManager& sources = context.getSourceManager();
    const std::string place = sources.getExpansionLoc(function->getLocation()).printToString(sources);
    places[symbols.getName(function)] = json::Array{json::fixUTF8(place), name};
  }
  return places;
}

}  // namespace

json::Object describe_source(Sema& sema) {
  // Sema has left the file's scope, in which instantiating may declare builtins.
  const llvm::SaveAndRestore scope(sema.TUScope, sema.getCurScope());
  declarations found;
  found.add_all(sema.Context.getTranslationUnitDecl(), "");
  if (found.requested != nullptr) {
    found.kernels.clear();
    found.kernels.try_emplace(found.requested, "");
  }
  exporter exported(sema);
  json::Object kernels, templates, constants;
  for (const auto& [kernel, name] : found.kernels) append(kernels, name, exported.describe_kernel(kernel));
  for (const auto& [pattern, name] : found.templates) append(templates, name, exported.describe_template(pattern));
  for (const auto& [constant, name] : found.constants) {
    if (std::optional<json::Value> value = constant_value(constant)) constants[name] = std::move(*value);
  }
  sema.PerformPendingInstantiations();
  if (found.requested != nullptr) sema.emitDeferredDiags();
  return json::Object{{"kernels", std::move(kernels)},
                      {"templates", std::move(templates)},
                      {"constants", std::move(constants)},
                      {"variables", json::Array(llvm::make_second_range(found.variables))},
                      {"undefined", places_of(found.undefined, sema.Context)},
                      {"image", exported.take_image()}};
}

}  // namespace mathdx::plugin
