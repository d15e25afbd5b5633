// [mathdx-repeated-split]: a launch has one workspace for a pipeline's split of k, which serves one pass.
#include "checks/checks.hpp"
#include "model/hazards.hpp"

namespace mathdx::plugin {
namespace {

effects effects_on_workspaces(const event& call) {
  if (!call.is("product.for_each_tile") || call.product->split_k == 1 || call.owner->epilogue != nullptr) return {};
  const access pipeline{call.arguments[0].address, call.arguments[0].written};
  return {{pipeline}, false, {pipeline}};
}

}  // namespace

void check_repeated_split(reporter& report, const kernel& checked) {
  for (const hazard& found : find_hazards(checked, effects_on_workspaces)) {
    report.error_unless_silenced(found.describe(
        checked, "repeated-split",
        formatv("{0} runs a second time, but with '.split_k = {1}' its workspace serves one pass; remove the key, "
                "or give each pass a pipeline parameter of its own",
                checked.quoted(found.later.written, "the pipeline"), found.later.call->product->split_k),
        "it runs here"));
  }
}

}  // namespace mathdx::plugin
