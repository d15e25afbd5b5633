// Carries values between Clang's constants and the plugin's own copy of the descriptor.
#include "model/values.hpp"

#include "base/library.hpp"
#include "base/version.hpp"

namespace mathdx::plugin {
namespace {

// A key is a nest of structs. Its leaves, in order, are its elements and then its presence.
struct leaf {
  QualType type;
  detail::number value;
};

CXXRecordDecl* descriptor_class(ASTContext& context) {
  return cast<CXXRecordDecl>(find_in_library(context, "descriptor"))->getDefinition();
}

QualType element_type(ASTContext& context, int key) {
  const FieldDecl* field = *std::next(descriptor_class(context)->field_begin(), key);
  const auto found = field->getType()->getAsCXXRecordDecl()->lookup(&context.Idents.get("element_type"));
  return found.find_first<TypedefNameDecl>()->getUnderlyingType().getCanonicalType();
}

detail::number saturate(const llvm::APSInt& value) {
  if (value.isRepresentableByInt64()) return value.getExtValue();
  return value.isNegative() ? INT64_MIN : INT64_MAX;
}

bool flatten(QualType type, const APValue& value, SmallVectorImpl<leaf>& leaves) {
  if (value.isInt()) {
    leaves.push_back({type.getCanonicalType().getUnqualifiedType(), saturate(value.getInt())});
    return true;
  }
  if (!value.isStruct()) return false;
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  unsigned index = 0;
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (!flatten(base.getType(), value.getStructBase(index++), leaves)) return false;
  }
  return llvm::all_of(record->fields(), [&](const FieldDecl* field) {
    return flatten(field->getType(), value.getStructField(field->getFieldIndex()), leaves);
  });
}

APValue assemble(ASTContext& context, QualType type, ArrayRef<detail::number>& leaves) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr) return APValue(context.MakeIntValue(static_cast<uint64_t>(leaves.consume_front()), type));
  APValue whole(APValue::UninitStruct(), record->getNumBases(), record->getNumFields());
  unsigned index = 0;
  for (const CXXBaseSpecifier& base : record->bases()) {
    whole.getStructBase(index++) = assemble(context, base.getType(), leaves);
  }
  for (const FieldDecl* field : record->fields()) {
    whole.getStructField(field->getFieldIndex()) = assemble(context, field->getType(), leaves);
  }
  return whole;
}

// Besides plain values, a key takes another descriptor's key, another product's trait, or a dim3.
bool flatten(const TemplateArgument& argument, SmallVectorImpl<leaf>& leaves) {
  if (argument.getKind() == TemplateArgument::Integral) {
    return flatten(argument.getIntegralType(), APValue(argument.getAsIntegral()), leaves);
  }
  const TemplateParamObjectDecl* object = as_object(argument);
  if (object == nullptr) return false;
  const CXXRecordDecl* record = object->getType()->getAsCXXRecordDecl();
  if (is_ours(record, "descriptor") || record->isEmpty()) return false;
  return (is_ours(record) || record->getName() == "dim3") && flatten(object->getType(), object->getValue(), leaves);
}

bool fits(QualType written, QualType element) {
  if (element->isEnumeralType() || element->isBooleanType()) return written == element;
  return written->isIntegralOrUnscopedEnumerationType() && !written->isBooleanType();
}

std::string name_elements(QualType element, bool several) {
  if (element->isBooleanType()) return several ? "bools" : "true or false";
  const EnumDecl* enumeration = element->getAsEnumDecl();
  if (enumeration == nullptr) return several ? "whole numbers" : "a whole number";
  SmallVector<StringRef> names;
  for (const EnumConstantDecl* enumerator : enumeration->enumerators()) names.push_back(enumerator->getName());
  const std::string prefix = enumeration->getName() == "data_type" ? "data_type::" : "";
  return (several ? "of " : "one of ") + prefix + llvm::join(names, ", " + prefix);
}

std::string spell_element(QualType element, detail::number value) {
  if (element->isBooleanType()) return value != 0 ? "true" : "false";
  if (const EnumDecl* enumeration = element->getAsEnumDecl()) {
    for (const EnumConstantDecl* enumerator : enumeration->enumerators()) {
      if (enumerator->getInitVal() == value) return "::" + enumerator->getQualifiedNameAsString();
    }
  }
  return std::to_string(value);
}

// "'size' takes three whole numbers"
std::string expectation(ASTContext& context, int key) {
  const key_info& info = all_keys()[key];
  std::string count = info.arity == 3 ? "three " : "two ";
  if (info.takes.one_for_all) count = "one or three ";
  if (info.takes.trailing_ones) count = "one to three ";
  const bool several = info.arity > 1;
  return formatv("'{0}' takes {1}{2}{3}", info.name, info.takes.suggested ? "'suggested' or " : "",
                 several ? count : "", name_elements(element_type(context, key), several));
}

}  // namespace

const TemplateParamObjectDecl* as_object(const TemplateArgument& argument) {
  if (argument.getKind() != TemplateArgument::Declaration) return nullptr;
  return dyn_cast<TemplateParamObjectDecl>(argument.getAsDecl());
}

bool headers_match_plugin(ASTContext& context) {
  return find_in_library(context, version_name) != nullptr &&
         llvm::equal(descriptor_class(context)->fields(), all_keys(),
                     [](const FieldDecl* field, const key_info& key) { return field->getName() == key.name; });
}

std::string wrong_type_complaint(ASTContext& context, int key, QualType written) {
  const bool is_suggested = is_ours(written->getAsCXXRecordDecl(), "suggested_t");
  const std::string found =
      is_suggested ? "is 'suggested'" : "has type '" + print_type(written.getUnqualifiedType(), context) + "'";
  return expectation(context, key) + ", but this value " + found;
}

key_reading read_key(ASTContext& context, int key, ArrayRef<TemplateArgument> values) {
  const key_info& info = all_keys()[key];
  const QualType element = element_type(context, key);
  if (values.size() == 1 && info.takes.suggested &&
      is_ours(values[0].getNonTypeTemplateArgumentType()->getAsCXXRecordDecl(), "suggested_t")) {
    return {.value = {.state = detail::presence::suggested}};
  }

  key_value read{.state = detail::presence::given, .elements = {1, 1, 1}};
  int count = 0;
  for (const auto [index, value] : llvm::enumerate(values)) {
    SmallVector<leaf> leaves;
    const bool flat = flatten(value, leaves);
    if (flat && !leaves.empty() && is_ours(leaves.back().type->getAsEnumDecl(), "presence")) {
      read.state = static_cast<detail::presence>(leaves.pop_back_val().value);
    }
    if (!flat || !llvm::all_of(leaves, [&](const leaf& found) { return fits(found.type, element); })) {
      return {.complaint = wrong_type_complaint(context, key, value.getNonTypeTemplateArgumentType()),
              .culprit = static_cast<int>(index)};
    }
    for (const leaf& found : leaves) {
      if (count < info.arity) read.elements[count] = found.value;
      ++count;
    }
  }

  if (count == 1 && info.takes.one_for_all) {
    read.elements.fill(detail::number{read.elements[0]});
  } else if (count != info.arity && !(info.takes.trailing_ones && count > 0 && count < info.arity)) {
    return {.complaint = formatv("{0}, but has {1} value{2}", expectation(context, key), count, count == 1 ? "" : "s"),
            .wants_repeating = count == 1 && element->isEnumeralType()};
  }
  return {.value = read};
}

std::optional<descriptor> read_descriptor(const TemplateArgument& argument) {
  const TemplateParamObjectDecl* object = as_object(argument);
  if (object == nullptr || !is_ours(object->getType()->getAsCXXRecordDecl(), "descriptor")) return std::nullopt;
  SmallVector<leaf, 64> leaves;
  flatten(object->getType(), object->getValue(), leaves);
  ArrayRef<leaf> rest = leaves;
  descriptor described;
  for (const auto [key, info] : llvm::enumerate(all_keys())) {
    key_value value;
    for (int i = 0; i < info.arity; ++i) value.elements[i] = rest.consume_front().value;
    value.state = static_cast<detail::presence>(rest.consume_front().value);
    set_key(described, static_cast<int>(key), value);
  }
  return described;
}

std::string spell_descriptor(ASTContext& context, const descriptor& described) {
  SmallVector<std::string> keys;
  for (const auto [key, info] : llvm::enumerate(all_keys())) {
    const key_value value = get_key(described, static_cast<int>(key));
    if (value.state == detail::presence::absent) continue;
    SmallVector<std::string> elements;
    for (const detail::number element : ArrayRef(value.elements).take_front(info.arity)) {
      elements.push_back(spell_element(element_type(context, static_cast<int>(key)), element));
    }
    if (value.state == detail::presence::given_as_complex) {
      elements.front() = "::mathdx::detail::complex_precision{" + elements.front() + "}";
    }
    std::string spelt = info.arity == 1 ? elements.front() : "{" + llvm::join(elements, ", ") + "}";
    if (value.state == detail::presence::suggested) spelt = "::mathdx::suggested";
    keys.push_back(formatv(".{0} = {1}", info.name, spelt));
  }
  return "::mathdx::descriptor{" + llvm::join(keys, ", ") + "}";
}

TemplateArgument descriptor_argument(ASTContext& context, const descriptor& described) {
  SmallVector<detail::number, 64> leaves;
  for (const auto [key, info] : llvm::enumerate(all_keys())) {
    const key_value value = get_key(described, static_cast<int>(key));
    llvm::append_range(leaves, ArrayRef(value.elements).take_front(info.arity));
    leaves.push_back(static_cast<detail::number>(value.state));
  }
  const QualType type = context.getCanonicalTagType(descriptor_class(context));
  ArrayRef<detail::number> rest = leaves;
  return {context.getTemplateParamObjectDecl(type, assemble(context, type, rest)), type};
}

}  // namespace mathdx::plugin
