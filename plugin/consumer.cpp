// Follows Clang through a translation unit, and hands each event to the part of the plugin that it concerns.
#include "consumer.hpp"

#include "attribute/recovery.hpp"
#include "checks/checks.hpp"
#include "product/answers.hpp"
#include "product/function.hpp"
#include "support/library.hpp"

namespace mathdx::plugin {

void consumer::InitializeSema(Sema& sema) {
  unit_.emplace(sema, silenced_);
  quieten_lost_names(*unit_);
}

void consumer::HandleTagDeclDefinition(TagDecl* tag) {
  if (!unit_ || tag->getIdentifier() == nullptr) return;
  if (tag->getName() == anchor_name) {
    if (auto* function = dyn_cast<FunctionDecl>(tag->getDeclContext())) prepare_function(*unit_, function);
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
  check_forward_declarations(*unit_);
}

// An editor skips the bodies in headers, but matmul_of reads the start of an annotated one.
bool consumer::shouldSkipFunctionBody(Decl* declaration) {
  return !unit_ || !unit_->annotations.contains(declaration->getAsFunction());
}

}  // namespace mathdx::plugin
