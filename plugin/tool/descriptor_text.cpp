// C++ for a descriptor that means the same in any scope.
#include "tool/descriptor_text.hpp"

#include "model/leaves.hpp"

namespace mathdx::plugin {
namespace {

std::string spell_element(QualType element, detail::number value) {
  if (element->isBooleanType()) return value != 0 ? "true" : "false";
  if (const EnumDecl* enumeration = element->getAsEnumDecl()) {
    for (const EnumConstantDecl* enumerator : enumeration->enumerators()) {
      if (enumerator->getInitVal() == value) return "::" + enumerator->getQualifiedNameAsString();
    }
  }
  return std::to_string(value);
}

}  // namespace

std::string spell_descriptor(ASTContext& context, const description& described) {
  const family& kind = *described.kind;
  SmallVector<std::string> keys;
  for (const auto [key, info] : llvm::enumerate(kind.keys())) {
    const key_value& value = described.keys[key];
    if (value.state == detail::presence::absent) continue;
    SmallVector<std::string> elements;
    for (const detail::number element : ArrayRef(value.elements).take_front(info.arity)) {
      elements.push_back(spell_element(element_type(context, kind, static_cast<int>(key)), element));
    }
    if (value.state == detail::presence::given_as_complex) {
      elements.front() = "::mathdx::detail::complex_precision{" + elements.front() + "}";
    }
    std::string spelt = info.arity == 1 ? elements.front() : "{" + llvm::join(elements, ", ") + "}";
    if (value.state == detail::presence::suggested) spelt = "::mathdx::suggested";
    keys.push_back(formatv(".{0} = {1}", info.name, spelt));
  }
  return ("::mathdx::" + kind.words.descriptor + "{" + llvm::join(keys, ", ") + "}").str();
}

}  // namespace mathdx::plugin
