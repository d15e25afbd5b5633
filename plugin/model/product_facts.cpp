// All that the checks of kernels know of a product's descriptor.
#include "model/product_facts.hpp"

#include "model/labels.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {

const CXXRecordDecl* product_behind(const CXXRecordDecl* record) {
  if (label_of(record) == "product") return record;
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(record);
  if (instance == nullptr || instance->getTemplateArgs()[0].getKind() != TemplateArgument::Type) return nullptr;
  const CXXRecordDecl* first = labelled_class(instance->getTemplateArgs()[0].getAsType());
  return label_of(first) == "product" ? first : nullptr;
}

product_facts facts_of_product(const session& unit, const CXXRecordDecl* record, architecture sm) {
  const auto [all, index] = siblings_of(unit, record);
  product_facts facts = all[index].kind().facts({all[index].described, place_products(all, sm), index});
  facts.type = record;
  facts.noun = all[index].kind().words.noun;
  return facts;
}

}  // namespace mathdx::plugin
