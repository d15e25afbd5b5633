// [mathdx-missing-wait]: a tensor is read while a copy may still be filling it.
#include "checks/checks.hpp"
#include "model/hazards.hpp"

namespace mathdx::plugin {
namespace {

effects effects_on_copies(const kernel& checked, const event& call) {
  effects does{.ends_all = call.does.orders >= ordering::copies};
  const bool reads_first = call.is({"copy", "product.copy", "copy_fragment", "accumulator.partition_and_copy"});
  const bool reads_all = call.is_execute() || call.is({"accumulator.load", "accumulator.axpby", "accumulator.transform",
                                                       "accumulator.map", "accumulator.make_partition_and_copy"});
  for (const argument& one : ArrayRef(call.arguments).take_front(reads_all ? call.arguments.size() : reads_first)) {
    if (one.is_memory()) does.conflicts.push_back({one.value, one.written});
  }
  // A copy into global memory is over when it returns, and [mathdx-missing-barrier] follows it.
  if (call.is({"copy", "product.copy"}) && !checked.is_in_global_memory(call.arguments[1].value))
    does.starts.push_back({call.arguments[1].value, call.arguments[1].written});
  return does;
}

}  // namespace

void check_missing_wait(reporter& report, const kernel& checked) {
  for (const hazard& found :
       find_hazards(checked, [&](const event& call) { return effects_on_copies(checked, call); })) {
    report.error_unless_silenced(found.describe(
        checked, "missing-wait",
        formatv("{0} is used while a copy may still be filling it; call {1}copy_wait() first",
                checked.quoted(found.later.written, "the tensor"),
                found.earlier.call->is("copy") ? "" : checked.spelling(found.earlier.call->object.written, "mm") + "."),
        "the copy starts here"));
  }
}

}  // namespace mathdx::plugin
