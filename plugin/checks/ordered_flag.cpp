// [mathdx-ordered-flag]: ordered sums reach their matrix after the kernel, so no flag that it sets covers them. The
// order of the two calls is ignored, since a loop or another warp can make either the later one.
#include "checks/checks.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {

void check_ordered_flag(reporter& report, const kernel& checked) {
  const auto store = llvm::find_if(checked.events, [](const event& call) {
    return call.is_combining_store() && call.arguments.back().kind == "ordered_add";
  });
  if (store == checked.events.end()) return;
  for (const event& call : checked.events) {
    if (!call.is({"set_flag", "tile.set_flag"})) continue;
    report.error_unless_silenced(checked.finding_at(
        call, "ordered-flag",
        "this kernel's ordered sums reach their matrix only after it has ended, so whoever sees this flag would miss "
        "them; set the flag from the stream after the launch, or use combine::add",
        {{store->location(), "the ordered store is here"}}));
  }
}

}  // namespace mathdx::plugin
