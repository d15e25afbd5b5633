// All that the checks of kernels know of a product's descriptor.
#include "model/product_facts.hpp"

#include <mathdx/matmul/plan.hpp>

#include "model/labels.hpp"
#include "model/values.hpp"

namespace mathdx::plugin {
namespace {

std::vector<long long> numbers(auto... values) { return {static_cast<long long>(values)...}; }

}  // namespace

const CXXRecordDecl* product_behind(const CXXRecordDecl* record) {
  if (label_of(record) == "product") return record;
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(record);
  if (instance == nullptr || instance->getTemplateArgs()[0].getKind() != TemplateArgument::Type) return nullptr;
  const CXXRecordDecl* first = labelled_class(instance->getTemplateArgs()[0].getAsType());
  return label_of(first) == "product" ? first : nullptr;
}

product_facts facts_of_product(const CXXRecordDecl* product, architecture sm) {
  // The type's arguments are its index and the descriptors of its function.
  const TemplateArgumentList& arguments = cast<ClassTemplateSpecializationDecl>(product)->getTemplateArgs();
  const auto index = static_cast<int>(arguments[0].getAsIntegral().getZExtValue());
  std::vector<descriptor> all;
  for (const TemplateArgument& one : arguments[1].pack_elements()) {
    all.push_back(read_descriptor(one).value_or(descriptor{}));
  }
  using family = detail::family<descriptor>;
  const detail::kernel_placement placed = detail::place(
      sm, static_cast<int>(all.size()), [&](int i) { return family::threads(all[i], sm); },
      [&](int i, const detail::block_plan& block) { return family::memory(all[i], block); });
  const descriptor d = detail::resolve(detail::in_block(all[index], placed.block));
  const plan planned = detail::make_plan(d, placed, index);
  const auto contiguous_bytes = [&](detail::operand which) -> long long {
    return detail::extents_of(detail::tile_of(d), which).along(d.arrangement[which]) *
           detail::format_of(d, which).bytes();
  };
  const bool has_cluster = d.cluster.given();
  return {.type = product,
          .scope = d.execution.value,
          .block = detail::block_dim_of(d),
          .threads = planned.threads,
          .launch_threads = planned.launch_threads,
          .static_block_dim = d.static_block_dim.value,
          .pipelined = d.with_pipeline.value,
          .ping_pong = d.with_pipeline.value && d.schedule.value == ping_pong,
          .cluster = has_cluster ? static_cast<int>(d.cluster.m * d.cluster.n) : 1,
          .split_k = d.split_k.given() ? static_cast<int>(d.split_k.value) : 1,
          .contiguous_bytes = {contiguous_bytes(detail::operand::a), contiguous_bytes(detail::operand::b)},
          .pipeline_keys = {{"size", numbers(d.size.m, d.size.n, d.size.k)},
                            {"precision", numbers(d.precision.a, d.precision.b, d.precision.c)},
                            {"arrangement", numbers(d.arrangement.a, d.arrangement.b, d.arrangement.c)},
                            {"b_operands", numbers(detail::b_operands_of(d))},
                            {"cluster", has_cluster ? numbers(d.cluster.m, d.cluster.n) : numbers()},
                            {"split_k", numbers(d.split_k.given() ? d.split_k.value : 0)},
                            {"schedule", numbers(d.schedule.value)},
                            {"whole_rows", numbers(d.whole_rows.value)}}};
}

}  // namespace mathdx::plugin
