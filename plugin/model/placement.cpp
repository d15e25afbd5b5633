// The headers' placement of a function's attributes, whatever their families.
#include "model/placement.hpp"

#include "model/values.hpp"

namespace mathdx::plugin {

detail::kernel_placement place_products(ArrayRef<product> products, architecture sm) {
  const auto threads = [&](int i) { return products[i].kind().threads(products[i].described, sm); };
  const auto memory = [&](int i, const detail::block_plan& block) {
    return products[i].kind().memory(products[i].described, block);
  };
  return detail::place(sm, static_cast<int>(products.size()), threads, memory);
}

// That does not depend on the architecture.
bool has_pipeline(ArrayRef<product> products) {
  return llvm::any_of(products, [](const product& one) {
    return one.kind().threads(one.described, detail::all_architectures[0].sm).is_pipelined;
  });
}

// The type's arguments are its index and the descriptors.
siblings siblings_of(const session& unit, const CXXRecordDecl* object) {
  const TemplateArgumentList& arguments = cast<ClassTemplateSpecializationDecl>(object)->getTemplateArgs();
  siblings found{{}, static_cast<int>(arguments[0].getAsIntegral().getZExtValue())};
  for (const TemplateArgument& one : arguments[1].pack_elements()) {
    const std::optional<description> described = read_descriptor(unit.families, one);
    if (described) found.all.push_back({object->getNameAsString(), *described, {object->getLocation()}});
  }
  return found;
}

}  // namespace mathdx::plugin
