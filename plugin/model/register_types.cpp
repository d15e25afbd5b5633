// The library's objects that must not cross a call, and the types and functions that hold them.
#include "model/register_types.hpp"

#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

const CXXRecordDecl* class_behind(const Type* type) {
  while (type->isPointerOrReferenceType() || type->isArrayType()) {
    type = type->isArrayType() ? type->getBaseElementTypeUnsafe() : type->getPointeeType().getTypePtr();
  }
  return type->getAsCXXRecordDecl();
}

holding holding_of_kind(StringRef kind) {
  if (is_register_kind(kind)) return holding::registers;
  const bool is_state =
      llvm::is_contained({"product", "pipeline", "source", "tile", "chosen_tile", "queue", "turns", "factors"}, kind);
  return is_state ? holding::state : holding::nothing;
}

}  // namespace

bool is_register_kind(StringRef kind) { return llvm::is_contained({"accumulator", "fragment", "vector"}, kind); }

holding holding_finder::of(const Type* type) {
  const CXXRecordDecl* root = class_behind(type);
  if (root == nullptr) return holding::nothing;
  holding most = holding::nothing;
  llvm::SmallSetVector<const CXXRecordDecl*, 8> records;
  records.insert(root);
  const auto add = [&](QualType part) {
    if (const CXXRecordDecl* record = class_behind(part.getTypePtr())) records.insert(record);
  };
  for (std::size_t next = 0; next < records.size(); ++next) {
    const CXXRecordDecl* record = records[next];
    if (const auto found = known_.find(record); found != known_.end()) {
      most = std::max(most, found->second);
    } else if (const StringRef kind = label_of(record); !kind.empty()) {
      most = std::max(most, holding_of_kind(kind));
    } else if (record->hasDefinition()) {
      for (const CXXBaseSpecifier& base : record->bases()) add(base.getType());
      for (const FieldDecl* field : record->getDefinition()->fields()) add(field->getType());
    }
  }
  if (most == holding::nothing) {
    for (const CXXRecordDecl* record : records) known_[record] = most;
  }
  return known_[root] = most;
}

holding holding_finder::of(const FunctionDecl* function) {
  holding most = of(function->getReturnType().getTypePtr());
  for (const ParmVarDecl* parameter : function->parameters()) {
    most = std::max(most, of(parameter->getType().getTypePtr()));
  }
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  return method != nullptr && method->isInstance() ? std::max(most, of(method->getThisType().getTypePtr())) : most;
}

}  // namespace mathdx::plugin
