// The labels that the headers give to the language's calls and types, with MATHDX_OPERATION and MATHDX_KIND.
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

StringRef written_label(const Decl* declaration) {
  for (const auto* attribute : declaration->specific_attrs<SwiftAttrAttr>()) {
    if (StringRef text = attribute->getAttribute(); text.consume_front("mathdx ")) return text;
  }
  return {};
}

}  // namespace

StringRef label_of(const Decl* declaration) {
  if (declaration == nullptr) return {};
  // A specialisation gets its attributes only with its definition, which a reference to it does not need.
  const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(declaration);
  if (instance != nullptr && !instance->hasDefinition()) {
    return written_label(instance->getSpecializedTemplate()->getTemplatedDecl()->getMostRecentDecl());
  }
  return written_label(declaration);
}

StringRef operation_of(const CallExpr* call) { return label_of(call->getDirectCallee()); }

const CXXRecordDecl* labelled_class(QualType type) {
  const CXXRecordDecl* record = type.isNull() ? nullptr : type.getNonReferenceType()->getAsCXXRecordDecl();
  if (record == nullptr || !label_of(record).empty()) return record;
  if (!record->hasDefinition()) return nullptr;
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (const CXXRecordDecl* found = labelled_class(base.getType())) return found;
  }
  return nullptr;
}

StringRef kind_of(QualType type) { return label_of(labelled_class(type)); }

}  // namespace mathdx::plugin
