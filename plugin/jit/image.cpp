#include "jit/image.hpp"

#include <clang/AST/RecordLayout.h>

namespace mathdx::plugin {
namespace {

// Of a mathdx::python::symbol<Kernel>.
const ValueDecl* kernel_named_by(const VarDecl* variable) {
  const auto* instance = dyn_cast<VarTemplateSpecializationDecl>(variable);
  if (instance == nullptr || instance->getQualifiedNameAsString() != "mathdx::python::symbol") return nullptr;
  return instance->getTemplateArgs()[0].getAsDecl();
}

}  // namespace

std::uint64_t image::reserve(QualType type) {
  const std::uint64_t at = llvm::alignTo(bytes_.size(), context_.getTypeAlignInChars(type).getAsAlign());
  bytes_.resize(at + context_.getTypeSizeInChars(type).getQuantity());
  return at;
}

std::optional<std::uint64_t> image::add(const VarDecl* constant) {
  if (const auto known = offsets_.find(constant); known != offsets_.end()) return known->second;
  const VarDecl* defined = nullptr;
  if (!constant->isConstexpr() || constant->getAnyInitializer(defined) == nullptr) return std::nullopt;
  const APValue* const value = defined->evaluateValue();
  if (value == nullptr) return std::nullopt;
  const std::uint64_t at = offsets_[constant] = reserve(defined->getType());
  return write(at, *value, defined->getType()) ? std::optional(at) : std::nullopt;
}

std::optional<std::uint64_t> image::add(const APValue& value, QualType type) {
  // A kernel would get the host's address.
  const std::size_t links = pointers_.size() + kernels_.size();
  const std::uint64_t at = reserve(type);
  return write(at, value, type) && pointers_.size() + kernels_.size() == links ? std::optional(at) : std::nullopt;
}

bool image::write(std::uint64_t at, const APValue& value, QualType type) {
  const auto write_bits = [&](const llvm::APInt& bits) {
    llvm::StoreIntToMemory(bits, &bytes_[at], llvm::divideCeil(bits.getBitWidth(), 8));
    return true;
  };
  switch (value.getKind()) {
    case APValue::Int: return write_bits(value.getInt());
    case APValue::Float: return write_bits(value.getFloat().bitcastToAPInt());
    case APValue::LValue: return write_pointer(at, value);
    case APValue::Struct: return write_record(at, value, type->getAsCXXRecordDecl());
    case APValue::Array: {
      const QualType each = context_.getAsArrayType(type)->getElementType();
      const std::uint64_t stride = context_.getTypeSizeInChars(each).getQuantity();
      return llvm::all_of(llvm::seq(value.getArraySize()), [&](unsigned i) {
        const bool is_listed = i < value.getArrayInitializedElts();
        return write(at + i * stride, is_listed ? value.getArrayInitializedElt(i) : value.getArrayFiller(), each);
      });
    }
    default: return false;
  }
}

bool image::write_record(std::uint64_t at, const APValue& value, const CXXRecordDecl* record) {
  const ASTRecordLayout& layout = context_.getASTRecordLayout(record);
  for (const auto [i, base] : llvm::enumerate(record->bases())) {
    const CXXRecordDecl* const inherited = base.getType()->getAsCXXRecordDecl();
    if (!write_record(at + layout.getBaseClassOffset(inherited).getQuantity(), value.getStructBase(i), inherited))
      return false;
  }
  return llvm::all_of(record->fields(), [&](const FieldDecl* field) {
    const unsigned i = field->getFieldIndex();
    return !field->isBitField() && write(at + layout.getFieldOffset(i) / 8, value.getStructField(i), field->getType());
  });
}

bool image::write_pointer(std::uint64_t at, const APValue& value) {
  if (value.isNullPointer()) return true;
  const auto* const variable = dyn_cast_or_null<VarDecl>(value.getLValueBase().dyn_cast<const ValueDecl*>());
  if (variable == nullptr) return false;
  if (const ValueDecl* const kernel = kernel_named_by(variable)) {
    kernels_.push_back(llvm::json::Array{at, names_.getName(kernel)});
    return true;
  }
  const std::optional<std::uint64_t> start = add(variable);
  if (start) pointers_.push_back(llvm::json::Array{at, *start + value.getLValueOffset().getQuantity()});
  return start.has_value();
}

llvm::json::Object image::take() {
  return llvm::json::Object{
      {"bytes", llvm::toHex(bytes_)}, {"pointers", std::move(pointers_)}, {"kernels", std::move(kernels_)}};
}

}  // namespace mathdx::plugin
