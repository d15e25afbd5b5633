// [mathdx-pipeline-argument]: `launch` prepares a pipeline or a source where it lies among the kernel's parameters,
// and for one product. TMA cannot read a copy.
#include "checks/checks.hpp"
#include "model/kernel.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

void check_is_parameter(reporter& report, const kernel& checked, const event& call, const argument& given) {
  const term* address = given.address;
  if (!address->is(term_kind::object) && !address->is(term_kind::field)) return;
  const auto* field = dyn_cast_or_null<FieldDecl>(address->declaration);
  const bool is_capture = field != nullptr && field->getParent()->isLambda();
  const bool is_member = address->is(term_kind::field) && !is_capture;
  std::vector<note> notes;
  if (address->declaration != nullptr && !is_capture) {
    notes.push_back(
        {address->declaration->getLocation(), is_member ? "the member is declared here" : "the copy is declared here"});
  }
  report.error_unless_silenced(checked.finding_at(
      call.owner, given.written, "pipeline-argument",
      formatv("'{0}' needs the kernel's own {1} parameter, but {2} is {3}; {4}", call.name(), given.kind,
              checked.quoted(given.written, "this"), is_member ? "part of another object" : "a copy",
              is_member    ? "make it a parameter of the kernel, and refer to that"
              : is_capture ? "capture it by reference"
                           : "take it by const reference"),
      notes));
}

// The nth pipeline is for the nth pipelined product, and the last product takes the rest.
void check_product(reporter& report, const kernel& checked, const event& call, const argument& given) {
  const auto pipelined = llvm::to_vector(
      llvm::make_filter_range(checked.own_products, [](const product_facts* own) { return own->pipelined; }));
  std::size_t nth = 0;
  for (const term* parameter : checked.parameters) {
    if (parameter == given.address) break;
    nth += kind_of(cast<VarDecl>(parameter->declaration)->getType()) == "pipeline" ? 1 : 0;
  }
  const std::size_t intended = std::min(nth, pipelined.size() - 1);
  for (const auto [prepared, used] : llvm::zip(pipelined[intended]->pipeline_keys, call.product->pipeline_keys)) {
    if (prepared == used) continue;
    return report.error_unless_silenced(checked.finding_at(
        call.owner, given.written, "pipeline-argument",
        formatv("{0} is the kernel's pipeline {1}, so it is prepared for pipelined product {2}, whose '{3}' differs "
                "from this one's; give each product a pipeline parameter, in the order of the attributes",
                checked.quoted(given.written, "this"), nth + 1, intended + 1, used.first)));
  }
}

}  // namespace

void check_pipeline_argument(reporter& report, const kernel& checked) {
  for (const event& call : checked.events) {
    if (!(call.is_pipeline() || call.is_queue()) || call.arguments.empty() || call.is_of_device_function) continue;
    const argument& given = call.arguments[0];
    if (given.address == nullptr) continue;
    if (!checked.is_global() || !llvm::is_contained(checked.parameters, given.address)) {
      check_is_parameter(report, checked, call, given);
    } else if (call.is_pipeline() && checked.owns(call.product)) {
      check_product(report, checked, call, given);
    }
  }
}

}  // namespace mathdx::plugin
