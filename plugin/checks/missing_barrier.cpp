// [mathdx-missing-barrier]: a tensor is refilled while other threads may be reading it, or read while they write it.
#include "checks/checks.hpp"
#include "model/hazards.hpp"

namespace mathdx::plugin {
namespace {

struct shared_accesses {
  SmallVector<access, 1> product_reads{}, copy_reads{}, writes{}, copy_writes{}, c_writes{};
};

// Those in which a thread touches other threads' elements.
shared_accesses accesses_of(const event& call) {
  shared_accesses found;
  const bool is_of_block = call.is("copy") || (call.is("clear") && call.does.needs == callers::block);
  if (!is_of_block && (call.product == nullptr || call.product->threads == 1)) return found;
  const auto at = [&](int index) { return access{call.arguments[index].value, call.arguments[index].written}; };
  if (call.is({"copy", "product.copy"})) {
    found.copy_reads.push_back(at(0));
    found.copy_writes.push_back(at(1));
  } else if (call.is({"clear", "accumulator.store"})) {
    // A store that combines is atomic.
    if (call.arguments.size() == 1 || call.arguments[1].written->isDefaultArgument()) found.writes.push_back(at(0));
  } else if (call.is_execute()) {
    for (const argument& one : call.arguments) {
      if (one.is_memory()) found.product_reads.push_back({one.value, one.written});
    }
    // The forms that start with alpha end with C.
    if (!call.arguments[0].is_memory() && !call.arguments[0].is_registers() && !found.product_reads.empty()) {
      found.c_writes.push_back(found.product_reads.pop_back_val());
    }
  }
  return found;
}

effects effects_on_reads(const event& call) {
  shared_accesses own = accesses_of(call);
  own.writes.append(own.copy_writes);
  return {own.writes, call.does.orders >= ordering::threads, own.product_reads};
}

effects effects_on_writes(const kernel& checked, const event& call) {
  shared_accesses own = accesses_of(call);
  own.product_reads.append(own.copy_reads);
  own.writes.append(own.c_writes);
  if (!own.copy_writes.empty() && checked.is_in_global_memory(own.copy_writes[0].what))
    own.writes.append(own.copy_writes);
  return {own.product_reads, call.does.orders >= ordering::threads, own.writes};
}

}  // namespace

void check_missing_barrier(reporter& report, const kernel& checked) {
  if (checked.widest_product != nullptr && checked.widest_product->launch_threads == 1) return;
  for (const bool was_read : {true, false}) {
    const auto effects_of = [&](const event& call) {
      return was_read ? effects_on_reads(call) : effects_on_writes(checked, call);
    };
    for (const hazard& found : find_hazards(checked, effects_of)) {
      const event* loop = found.later.call->owner->epilogue;
      const std::string group = loop == nullptr            ? "__syncthreads() or mm"
                                : loop->product->has_forms ? checked.group_in(*loop)
                                                           : "mm";
      report.error_unless_silenced(
          found.describe(checked, "missing-barrier",
                         formatv("{0} is {1} while other threads may still be {2} it; call {3}.sync() first",
                                 checked.quoted(found.later.written, "the tensor"), was_read ? "refilled" : "read",
                                 was_read ? "reading" : "writing", group),
                         was_read ? "they read it here" : "they write it here"));
    }
  }
}

}  // namespace mathdx::plugin
