// Carries descriptors between Clang's constants and the plugin's descriptions.
#include "model/values.hpp"

#include "base/library.hpp"
#include "base/version.hpp"
#include "model/leaves.hpp"

namespace mathdx::plugin {

const TemplateParamObjectDecl* as_object(const TemplateArgument& argument) {
  if (argument.getKind() != TemplateArgument::Declaration) return nullptr;
  return dyn_cast<TemplateParamObjectDecl>(argument.getAsDecl());
}

bool headers_match_plugin(ASTContext& context, family_list families) {
  const auto same_name = [](const FieldDecl* field, const key_info& key) { return field->getName() == key.name; };
  return find_in_library(context, version_name) != nullptr && llvm::all_of(families, [&](const family* kind) {
           return find_in_library(context, kind->words.descriptor) != nullptr &&
                  llvm::equal(descriptor_class(context, *kind)->fields(), kind->keys(), same_name);
         });
}

bool is_descriptor_of(const family& kind, QualType type) {
  return is_ours(type.getNonReferenceType()->getAsCXXRecordDecl(), kind.words.descriptor);
}

const family* family_of_descriptor(family_list families, QualType type) {
  const auto* found = llvm::find_if(families, [&](const family* kind) { return is_descriptor_of(*kind, type); });
  return found != families.end() ? *found : nullptr;
}

std::optional<description> read_descriptor(family_list families, const TemplateArgument& argument) {
  const TemplateParamObjectDecl* object = as_object(argument);
  const family* kind = object != nullptr ? family_of_descriptor(families, object->getType()) : nullptr;
  if (kind == nullptr) return std::nullopt;
  SmallVector<leaf, 64> leaves;
  append_leaves(object->getType(), object->getValue(), leaves);
  ArrayRef<leaf> rest = leaves;
  description described = kind->blank();
  for (auto [info, value] : llvm::zip(kind->keys(), described.keys)) {
    for (int i = 0; i < info.arity; ++i) value.elements[i] = rest.consume_front().value;
    value.state = static_cast<detail::presence>(rest.consume_front().value);
  }
  // A merge clears what keys carry that are not given, so that equal descriptors give one type.
  return kind->merge(kind->blank(), described);
}

TemplateArgument descriptor_argument(ASTContext& context, const description& described) {
  SmallVector<detail::number, 64> leaves;
  for (const auto [info, value] : llvm::zip(described.kind->keys(), described.keys)) {
    llvm::append_range(leaves, ArrayRef(value.elements).take_front(info.arity));
    leaves.push_back(static_cast<detail::number>(value.state));
  }
  const QualType type = context.getCanonicalTagType(descriptor_class(context, *described.kind));
  ArrayRef<detail::number> rest = leaves;
  return {context.getTemplateParamObjectDecl(type, from_leaves(context, type, rest)), type};
}

}  // namespace mathdx::plugin
