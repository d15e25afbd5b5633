// Reads the values that are written for one key, and says what is wrong with them.
#include "model/key_reading.hpp"

#include "base/library.hpp"
#include "model/leaves.hpp"
#include "model/values.hpp"

namespace mathdx::plugin {
namespace {

// Besides plain values, a key takes another descriptor's key, another product's trait, or a dim3.
bool flatten(const family& kind, const TemplateArgument& argument, SmallVectorImpl<leaf>& leaves) {
  if (argument.getKind() == TemplateArgument::Integral) {
    return append_leaves(argument.getIntegralType(), APValue(argument.getAsIntegral()), leaves);
  }
  const TemplateParamObjectDecl* object = as_object(argument);
  if (object == nullptr) return false;
  const CXXRecordDecl* record = object->getType()->getAsCXXRecordDecl();
  if (is_descriptor_of(kind, object->getType()) || record->isEmpty()) return false;
  return (is_ours(record) || record->getName() == "dim3") &&
         append_leaves(object->getType(), object->getValue(), leaves);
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

// "'size' takes three whole numbers"
std::string expectation(ASTContext& context, const family& kind, int key) {
  const key_info& info = kind.keys()[key];
  if (info.takes.is_list) return formatv("'{0}' takes one to {1} values of tile_form(m, n, k)", info.name, info.arity);
  std::string count = info.arity == 3 ? "three " : "two ";
  if (info.takes.one_for_all) count = "one or three ";
  if (info.takes.trailing_ones) count = "one to three ";
  const bool several = info.arity > 1;
  return formatv("'{0}' takes {1}{2}{3}", info.name, info.takes.suggested ? "'suggested' or " : "",
                 several ? count : "", name_elements(element_type(context, kind, key), several));
}

}  // namespace

std::string wrong_type_complaint(ASTContext& context, const family& kind, int key, QualType written) {
  const bool is_suggested = is_ours(written->getAsCXXRecordDecl(), "suggested_t");
  const std::string found =
      is_suggested ? "is 'suggested'" : "has type '" + print_type(written.getUnqualifiedType(), context) + "'";
  return expectation(context, kind, key) + ", but this value " + found;
}

key_reading read_key(ASTContext& context, const family& kind, int key, ArrayRef<TemplateArgument> values) {
  const key_info& info = kind.keys()[key];
  const QualType element = element_type(context, kind, key);
  if (values.size() == 1 && info.takes.suggested &&
      is_ours(values[0].getNonTypeTemplateArgumentType()->getAsCXXRecordDecl(), "suggested_t")) {
    return {.value = {.state = detail::presence::suggested}};
  }

  key_value read{.state = detail::presence::given};
  if (!info.takes.is_list) read.elements.fill(1);
  int count = 0;
  for (const auto [index, value] : llvm::enumerate(values)) {
    SmallVector<leaf> leaves;
    const bool flat = flatten(kind, value, leaves);
    if (flat && !leaves.empty() && is_ours(leaves.back().type->getAsEnumDecl(), "presence")) {
      read.state = static_cast<detail::presence>(leaves.pop_back_val().value);
    }
    if (!flat || !llvm::all_of(leaves, [&](const leaf& found) { return fits(found.type, element); })) {
      return {.complaint = wrong_type_complaint(context, kind, key, value.getNonTypeTemplateArgumentType()),
              .culprit = static_cast<int>(index)};
    }
    for (const leaf& found : leaves) {
      if (count < info.arity) read.elements[count] = found.value;
      ++count;
    }
  }

  if (count == 1 && info.takes.one_for_all) {
    read.elements.fill(detail::number{read.elements[0]});
  } else if (count != info.arity &&
             !((info.takes.trailing_ones || info.takes.is_list) && count > 0 && count < info.arity)) {
    return {.complaint =
                formatv("{0}, but has {1} value{2}", expectation(context, kind, key), count, count == 1 ? "" : "s"),
            .wants_repeating = count == 1 && element->isEnumeralType()};
  }
  return {.value = read};
}

}  // namespace mathdx::plugin
