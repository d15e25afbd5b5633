#include "jit/constants.hpp"

namespace mathdx::plugin {
namespace {

namespace json = llvm::json;

constexpr unsigned longest_array = 4096;

std::optional<json::Value> value_of(const APValue& value, QualType type);

json::Value integer_of(const llvm::APSInt& value, QualType type) {
  if (const EnumDecl* const listed = type->getAsEnumDecl()) {
    for (const EnumConstantDecl* each : listed->enumerators()) {
      if (llvm::APSInt::isSameValue(each->getInitVal(), value)) return each->getNameAsString();
    }
  }
  if (type->isBooleanType()) return value.getBoolValue();
  return value.isSigned() ? json::Value(value.getSExtValue()) : json::Value(value.getZExtValue());
}

bool add_members(const APValue& value, const CXXRecordDecl* record, json::Object& members) {
  for (const auto [i, base] : llvm::enumerate(record->bases())) {
    if (!add_members(value.getStructBase(i), base.getType()->getAsCXXRecordDecl(), members)) return false;
  }
  for (const FieldDecl* field : record->fields()) {
    std::optional<json::Value> member = value_of(value.getStructField(field->getFieldIndex()), field->getType());
    if (!member || field->getName().empty()) return false;
    members[field->getNameAsString()] = std::move(*member);
  }
  return true;
}

std::optional<json::Value> elements_of(const APValue& value, QualType each) {
  if (value.getArraySize() > longest_array) return std::nullopt;
  json::Array all;
  for (const unsigned i : llvm::seq(value.getArraySize())) {
    const bool is_listed = i < value.getArrayInitializedElts();
    std::optional<json::Value> one =
        value_of(is_listed ? value.getArrayInitializedElt(i) : value.getArrayFiller(), each);
    if (!one) return std::nullopt;
    all.push_back(std::move(*one));
  }
  return all;
}

std::optional<json::Value> value_of(const APValue& value, QualType type) {
  if (value.isInt() && value.getInt().getBitWidth() <= 64) return integer_of(value.getInt(), type);
  if (value.isFloat()) {
    std::string text(64, '\0');
    text.resize(value.getFloat().convertToHexString(text.data(), 0, false, llvm::RoundingMode::NearestTiesToEven));
    return json::Object{{"", text}};
  }
  if (value.isArray() && type->getArrayElementTypeNoTypeQual()->isSpecificBuiltinType(BuiltinType::Char_S)) {
    std::string text;
    for (const unsigned i : llvm::seq(value.getArrayInitializedElts()))
      text += static_cast<char>(value.getArrayInitializedElt(i).getInt().getExtValue());
    return json::fixUTF8(StringRef(text).split('\0').first);
  }
  if (value.isArray()) return elements_of(value, type->getAsArrayTypeUnsafe()->getElementType());
  if (json::Object members; value.isStruct() && add_members(value, type->getAsCXXRecordDecl(), members)) return members;
  if (!value.isLValue()) return std::nullopt;
  if (value.isNullPointer()) return nullptr;
  const auto* const text = dyn_cast_or_null<StringLiteral>(value.getLValueBase().dyn_cast<const Expr*>());
  if (text == nullptr || !text->isOrdinary()) return std::nullopt;
  return json::fixUTF8(text->getString().substr(value.getLValueOffset().getQuantity()));
}

}  // namespace

std::optional<json::Value> constant_value(const VarDecl* constant) {
  const APValue* const value = constant->hasInit() ? constant->evaluateValue() : nullptr;
  return value != nullptr ? value_of(*value, constant->getType()) : std::nullopt;
}

}  // namespace mathdx::plugin
