// Follows Clang through a translation unit, and hands each event to the part of the plugin that it concerns.
#include "frontend/consumer.hpp"

#include "base/library.hpp"
#include "base/target.hpp"
#include "checks/checks.hpp"
#include "families/table.hpp"
#include "frontend/annotations.hpp"
#include "frontend/answers.hpp"
#include "frontend/attribute_names.hpp"
#include "frontend/device_code.hpp"
#include "frontend/function.hpp"
#include "frontend/inject.hpp"
#include "frontend/link/ptxas_notes.hpp"
#include "frontend/recovery.hpp"
#include "model/calls.hpp"

namespace mathdx::plugin {

void consumer::InitializeSema(Sema& sema) {
  unit_.emplace(sema, all_families(), options_);
  raise_ptx_version(sema);
  unit_->generates_code = generated_ != nullptr;
  quieten_lost_names(*unit_);
  find_attribute_names_in_library(sema);
  if (!options_.backtraces) filter_.emplace(*unit_);
}

void consumer::ForgetSema() {
  filter_.reset();
  unit_.reset();
}

bool consumer::HandleTopLevelDecl(DeclGroupRef group) {
  for (Decl* declaration : group) {
    if (!unit_) break;
    keep_annotations(*unit_, declaration);
    collect_device_code(*unit_, declaration);
    collect_bodies(declaration);
  }
  return true;
}

void consumer::HandleInlineFunctionDefinition(FunctionDecl* function) { HandleTopLevelDecl(DeclGroupRef(function)); }

void consumer::collect_bodies(const Decl* declaration) {
  if (!unit_) return;
  if (isa<NamespaceDecl, LinkageSpecDecl>(declaration)) {
    for (const Decl* inner : cast<DeclContext>(declaration)->decls()) collect_bodies(inner);
  } else if (const auto* function = dyn_cast<FunctionDecl>(declaration)) {
    if (!function->doesThisDeclarationHaveABody() || function->isTemplated()) return;
    // A system header's other functions are checked where a kernel calls them.
    const bool is_kernel =
        function->hasAttr<CUDAGlobalAttr>() && !in_library(unit_->sema.Context, function->getLocation());
    if (is_kernel || is_users(function)) unit_->bodies.insert(function);
  }
}

void consumer::HandleTagDeclDefinition(TagDecl* tag) {
  if (!unit_ || tag->getIdentifier() == nullptr || !unit_->sema.getLangOpts().CPlusPlus20) return;
  if (tag->getName() == anchor_name) {
    auto* function = dyn_cast<FunctionDecl>(tag->getDeclContext());
    if (function == nullptr) return;
    prepare_function(*unit_, function);
    inject_entry(*unit_, function);
  } else if (auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(tag)) {
    if (is_ours(instance, "answer")) answer_question(*unit_, instance);
    if (is_ours(instance, "misuse")) report_misuse(*unit_, instance);
  }
}

void consumer::HandleCXXImplicitFunctionInstantiation(FunctionDecl* function) {
  if (unit_) unit_->report.remember_origin(function);
}

void consumer::HandleTranslationUnit(ASTContext& /*context*/) {
  if (!unit_) return;
  filter_.reset();
  check_forward_declarations(*unit_);
  if (unit_->sema.Diags.hasUncompilableErrorOccurred()) return;
  check_shared_headers(*unit_);
  if (generated_ != nullptr) {
    write_ptxas_notes(*unit_, *generated_);
    check_optimisation(*unit_, *generated_);
  }
  if (!unit_->library_is_usable.value_or(false)) return;
  check_generic_target(*unit_);
  finish_device_code(*unit_);
  for (const FunctionDecl* function : unit_->bodies) {
    if (function->getBody() == nullptr) continue;
    for (const auto check : {check_copy_alignment, check_static_shared, check_partial_reduction, check_launch})
      check(*unit_, function);
  }
  steps_of_checks_ = check_kernels(*unit_);
}

void consumer::PrintStats() { llvm::errs() << "\n*** mathdx: " << steps_of_checks_ << " steps to check kernels\n"; }

// An editor skips the bodies in headers, but matmul_of reads the start of an annotated one.
bool consumer::shouldSkipFunctionBody(Decl* declaration) {
  return !unit_ || !unit_->annotations.contains(declaration->getAsFunction());
}

}  // namespace mathdx::plugin
