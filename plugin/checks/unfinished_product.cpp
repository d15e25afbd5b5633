// [mathdx-unfinished-product]: an accumulator is used, or an operand overwritten, between execute_async and a wait.
#include "checks/checks.hpp"
#include "model/calls.hpp"
#include "model/hazards.hpp"

namespace mathdx::plugin {
namespace {

bool touches_values(const event& call) {
  return call.does.label.starts_with("accumulator.") &&
         !call.is({"accumulator.wait", "accumulator.get_results", "accumulator.map_fragment_index",
                   "accumulator.partition_like_C", "accumulator.partition_and_copy",
                   "accumulator.make_partition_and_copy"});
}

// Products end in order, so any wait may be the one.
bool may_end_products(const event& call) {
  return call.does.orders == ordering::products || call.is({"accumulator.wait", "product.execute"});
}

effects effects_on_products(const event& call) {
  effects does{.ends_all = may_end_products(call)};
  if (call.is("bind")) {
    const event* source = call.object.value->source;
    const bool is_running =
        source != nullptr && source->is("product.execute_async") && source->at == call.object.written;
    if (is_running) does.starts.push_back({call.object.address, call.object.written});
    return does;
  }
  if (touches_values(call)) does.conflicts.push_back({call.object.registers(), call.object.written});
  if (call.is("slice")) return does;
  for (const auto [index, one] : llvm::enumerate(call.arguments)) {
    if (!one.is_registers()) continue;
    // Another product may add to it meanwhile.
    const bool is_added_to = call.is_execute() && index >= 2;
    if (!is_added_to) does.conflicts.push_back({one.registers(), one.written});
    if (is_added_to && call.is("product.execute_async")) does.starts.push_back({one.registers(), one.written});
  }
  return does;
}

// Only WGMMA reads its operands after the call, and a product without it ends the earlier ones.
effects effects_on_operands(const event& call) {
  effects does{.ends_all = may_end_products(call)};
  if (call.is("product.execute_async")) {
    does.ends_all = !call.issues_wgmma || call.product == nullptr || call.product->promotes;
    if (does.ends_all) return does;
    for (const argument* one : call.inputs_in_memory()) {
      does.starts.push_back({one->value, one->written});
      const event* source = whole_behind(one->value)->source;
      if (source != nullptr && source->is("queue.front")) does.starts.push_back({source->object.value, one->written});
    }
  } else if (call.is("queue.pop")) {
    does.conflicts.push_back({call.object.value, call.object.written});
  } else if (call.is({"copy", "product.copy", "clear", "accumulator.store"})) {
    const argument& written = call.arguments[call.is({"copy", "product.copy"}) ? 1 : 0];
    if (written.is_memory()) does.conflicts.push_back({written.value, written.written});
  } else if (const argument* written = call.solver_output()) {
    does.conflicts.push_back({written->value, written->written});
  }
  return does;
}

}  // namespace

void check_unfinished_product(reporter& report, const kernel& checked) {
  for (hazard found : find_hazards(checked, effects_on_products)) {
    if (found.earlier.call->is("bind")) found.earlier.call = found.earlier.call->object.value->source;
    const ValueDecl* variable = named_variable(found.later.written);
    report.error_unless_silenced(
        found.describe(checked, "unfinished-product",
                       formatv("{0} is used while its product may still be running; call {1}.wait() first",
                               checked.quoted(found.later.written, "the accumulator"),
                               variable != nullptr ? variable->getName() : "acc"),
                       "the product starts here"));
  }
  for (const hazard& found : find_hazards(checked, effects_on_operands)) {
    if (found.later.call->is("queue.pop")) {
      report.error_unless_silenced(found.describe(
          checked, "unfinished-product",
          formatv("a product may still be reading the oldest tile of {0}; call the accumulator's wait() before 'pop'",
                  checked.quoted(found.later.written, "the queue")),
          "the product starts here"));
      continue;
    }
    report.error_unless_silenced(
        found.describe(checked, "unfinished-product",
                       formatv("{0} is overwritten while a product may still be reading it; call the accumulator's "
                               "wait(), and then a barrier, first",
                               checked.quoted(found.later.written, "the tensor")),
                       "the product starts here"));
  }
}

}  // namespace mathdx::plugin
