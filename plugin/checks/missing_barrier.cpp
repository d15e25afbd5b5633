// [mathdx-missing-barrier]: a tensor is refilled while other threads may be reading it, or read while they write it.
#include <climits>
#include <set>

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
    found.writes.push_back(at(0));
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

// How many threads make the call together, or wait for each other in it.
int width_of(const event& call) {
  const bool is_of_group = call.does.needs != callers::block && call.product != nullptr && call.product->has_groups();
  return is_of_group && call.product->threads < call.product->block_threads() ? call.product->threads : INT_MAX;
}

finding describe(const kernel& checked, const hazard& found, bool was_read, const std::string& remedy) {
  return found.describe(checked, "missing-barrier",
                        formatv("{0} is {1} while other threads may still be {2} it; {3}",
                                checked.quoted(found.later.written, "the tensor"), was_read ? "refilled" : "read",
                                was_read ? "reading" : "writing", remedy),
                        was_read ? "they read it here" : "they write it here");
}

// For threads beyond its own group, whose accesses its barriers do not order.
effects effects_between_barriers(const event& call, bool was_read) {
  SmallVector<access, 1> reads, writes;
  for (const argument& one : call.arguments) {
    if (one.kind == "tensor") (&one == call.solver_output() ? writes : reads).push_back({one.value, one.written});
  }
  if (call.is("factors.apply") && call.arguments.size() == 1) reads = writes;
  return {was_read ? writes : reads, false, was_read ? reads : writes};
}

// An access by `width` threads that only the barriers of fewer separate from another.
void check_narrow_barriers(reporter& report, const kernel& checked, int width, bool was_read) {
  const auto hazards_beyond = [&](int least_width) {
    return find_hazards(checked, [&](const event& call) {
      if (call.is_between_barriers() && width_of(call) < least_width) return effects_between_barriers(call, was_read);
      effects does = was_read ? effects_on_reads(call) : effects_on_writes(checked, call);
      // A group's copy_wait() ends only what its own threads have copied.
      if (!was_read) does.starts.append(accesses_of(call).copy_writes);
      does.ends_all &= width_of(call) >= least_width;
      return does;
    });
  };
  llvm::DenseSet<const event*> with_no_barrier;
  for (const hazard& found : hazards_beyond(0)) with_no_barrier.insert(found.later.call);
  for (const hazard& found : hazards_beyond(width)) {
    if (with_no_barrier.contains(found.later.call)) continue;
    if (std::max(width_of(*found.earlier.call), width_of(*found.later.call)) != width) continue;
    const bool is_copy = found.earlier.call->is({"copy", "product.copy"});
    report.error_unless_silenced(describe(checked, found, was_read,
                                          formatv("the barrier between is only a group's, so call {0} first",
                                                  is_copy ? "copy_wait()" : "__syncthreads()")));
  }
}

// Combining stores need no barrier among themselves, but other threads clear the caller's elements.
void check_cleared_totals(reporter& report, const kernel& checked) {
  const auto effects_of = [](const event& call) {
    effects does{.ends_all = call.does.orders >= ordering::threads};
    if (call.is_combining_store()) does.conflicts = accesses_of(call).writes;
    if (call.is("clear")) does.starts = accesses_of(call).writes;
    return does;
  };
  for (const hazard& found : find_hazards(checked, effects_of)) {
    report.error_unless_silenced(found.describe(
        checked, "missing-barrier",
        formatv("{0} is updated while other threads may still be clearing it; call __syncthreads() first",
                checked.quoted(found.later.written, "the tensor")),
        "they clear it here"));
  }
}

}  // namespace

void check_missing_barrier(reporter& report, const kernel& checked) {
  if (checked.widest_product != nullptr && checked.widest_product->launch_threads == 1) return;
  check_cleared_totals(report, checked);
  std::set<int> widths{INT_MAX};
  for (const event& call : checked.events) widths.insert(width_of(call));
  for (const bool was_read : {true, false}) {
    const auto effects_of = [&](const event& call) {
      return was_read ? effects_on_reads(call) : effects_on_writes(checked, call);
    };
    for (const hazard& found : find_hazards(checked, effects_of)) {
      const event* loop = found.later.call->owner->epilogue;
      const std::string group = loop == nullptr            ? "__syncthreads() or mm"
                                : loop->product->has_forms ? checked.group_in(*loop)
                                                           : "mm";
      report.error_unless_silenced(describe(checked, found, was_read, "call " + group + ".sync() first"));
    }
    for (const int width : llvm::drop_begin(widths)) check_narrow_barriers(report, checked, width, was_read);
  }
}

}  // namespace mathdx::plugin
