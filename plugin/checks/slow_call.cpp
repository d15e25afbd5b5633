// [mathdx-slow-path], for calls: one that ptxas cannot see into serialises WGMMA, and some sources cannot be streamed.
#include <mathdx/core/architecture.hpp>

#include "checks/checks.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {
namespace {

// ptxas 13.0 does so wherever in the kernel the call stands (C7510), but not for a __noinline__ function of the file.
void check_calls(reporter& report, const kernel& checked) {
  const auto product = llvm::find_if(checked.events, [](const event& call) { return call.issues_wgmma; });
  if (product == checked.events.end()) return;
  for (const event& call : checked.events) {
    if (!call.stays_a_call) continue;
    const bool is_assert = StringRef(call.name()).starts_with("__assert");
    report.warning_for_this_target(
        checked.finding_at(call, "slow-path",
                           formatv("{0} cannot be inlined, so ptxas serialises this kernel's WGMMA instructions; {1}",
                                   is_assert                ? "'assert'"
                                   : call.callee != nullptr ? "'" + call.name() + "'"
                                                            : "a call through a pointer",
                                   is_assert ? "use `if (!condition) __trap();`, or build with -DNDEBUG"
                                             : "move it to another kernel, or leave it out of fast builds"),
                           {{product->location(), "the kernel uses WGMMA here"}}));
  }
  // C7509
  for (const Stmt* call : checked.recursive_calls) {
    report.warning_for_this_target(checked.finding_at(
        checked.callees_first.back(), call, "slow-path",
        "a recursive call cannot be inlined, so ptxas serialises this kernel's WGMMA instructions; write a loop",
        {{product->location(), "the kernel uses WGMMA here"}}));
  }
}

void check_sources(reporter& report, const kernel& checked) {
  for (const event& call : checked.events) {
    if (!call.is_queue() || call.arguments.empty()) continue;
    const bool is_a = call.is("product.queue_a");
    const long long bytes = is_a ? call.product->contiguous_bytes.a : call.product->contiguous_bytes.b;
    if (bytes % detail::max_vector_bytes == 0) continue;
    report.device_warning(checked.finding_at(
        call, "slow-path",
        formatv("the tile{0} is {1} bytes along its contiguous direction, so this queue can use neither TMA nor "
                "16-byte copies; make that extent a multiple of 16 bytes",
                call.product->is_queue ? ""
                : is_a                 ? " of A"
                                       : " of B",
                bytes)));
  }
}

}  // namespace

void check_slow_call(reporter& report, const kernel& checked) {
  check_calls(report, checked);
  check_sources(report, checked);
}

}  // namespace mathdx::plugin
