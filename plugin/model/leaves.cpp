// A key is a nest of structs. Its leaves, in order, are its elements and then its presence.
#include "model/leaves.hpp"

#include "base/library.hpp"

namespace mathdx::plugin {
namespace {

detail::number saturate(const llvm::APSInt& value) {
  if (value.isRepresentableByInt64()) return value.getExtValue();
  return value.isNegative() ? INT64_MIN : INT64_MAX;
}

}  // namespace

bool append_leaves(QualType type, const APValue& value, SmallVectorImpl<leaf>& leaves) {
  if (value.isInt()) {
    leaves.push_back({type.getCanonicalType().getUnqualifiedType(), saturate(value.getInt())});
    return true;
  }
  if (!value.isStruct()) return false;
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  unsigned index = 0;
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (!append_leaves(base.getType(), value.getStructBase(index++), leaves)) return false;
  }
  return llvm::all_of(record->fields(), [&](const FieldDecl* field) {
    return append_leaves(field->getType(), value.getStructField(field->getFieldIndex()), leaves);
  });
}

APValue from_leaves(ASTContext& context, QualType type, ArrayRef<detail::number>& leaves) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr) return APValue(context.MakeIntValue(static_cast<uint64_t>(leaves.consume_front()), type));
  APValue whole(APValue::UninitStruct(), record->getNumBases(), record->getNumFields());
  unsigned index = 0;
  for (const CXXBaseSpecifier& base : record->bases()) {
    whole.getStructBase(index++) = from_leaves(context, base.getType(), leaves);
  }
  for (const FieldDecl* field : record->fields()) {
    whole.getStructField(field->getFieldIndex()) = from_leaves(context, field->getType(), leaves);
  }
  return whole;
}

CXXRecordDecl* descriptor_class(ASTContext& context, const family& kind) {
  return cast<CXXRecordDecl>(find_in_library(context, kind.words.descriptor))->getDefinition();
}

QualType element_type(ASTContext& context, const family& kind, int key) {
  const FieldDecl* field = *std::next(descriptor_class(context, kind)->field_begin(), key);
  const auto found = field->getType()->getAsCXXRecordDecl()->lookup(&context.Idents.get("element_type"));
  return found.find_first<TypedefNameDecl>()->getUnderlyingType().getCanonicalType();
}

}  // namespace mathdx::plugin
