// [mathdx-slow-path], for edges: a queue's tile carries its edge, whose tests a loop with its own mask pays for twice.
#include <clang/AST/ParentMap.h>

#include "checks/checks.hpp"
#include "model/kernel.hpp"
#include "model/reach.hpp"

namespace mathdx::plugin {
namespace {

// Innermost first, and on through the callers.
SmallVector<const Stmt*> loops_around(const kernel& checked, const event& inner) {
  SmallVector<const Stmt*> loops;
  for (const event* call = &inner; call != nullptr; call = call->owner->caller) {
    const ParentMap& parents = call->owner->code->getParentMap();
    for (const Stmt* outer = call->at; outer != nullptr; outer = parents.getParent(outer)) {
      ++checked.work;
      if (is_loop(outer)) loops.push_back(outer);
    }
  }
  return loops;
}

bool is_reduction(const event& call) { return call.is_reduction() || call.is("accumulator.fold_into"); }

bool takes_coordinates(const event& transform) {
  const auto bodies = call_operators(transform.arguments[0].written->getType()->getAsCXXRecordDecl());
  return !bodies.empty() && llvm::all_of(bodies, [&](const FunctionDecl* body) {
    return body->getNumParams() == transform.arguments.size() + 2;
  });
}

}  // namespace

void check_slow_edge(reporter& report, const kernel& checked) {
  if (llvm::none_of(checked.events, [](const event& call) { return call.is({"queue.front", "queue.at"}); })) return;
  llvm::DenseSet<const term*> padded;
  llvm::DenseMap<const event*, const term*> results;  // the variable that each call's result goes to
  // By loop and accumulator.
  llvm::DenseMap<std::pair<const Stmt*, const term*>, const event*> masked, reduced;
  for (const event& call : checked.events) {
    if (call.is("padded_view")) padded.insert(whole_behind(call.arguments[0].value));
    if (call.is("bind") && call.object.value->source != nullptr)
      results[call.object.value->source] = call.object.address;
    if (!is_reduction(call) && !(call.is("accumulator.transform") && takes_coordinates(call))) continue;
    for (const Stmt* loop : loops_around(checked, call))
      (is_reduction(call) ? reduced : masked).try_emplace({loop, whole_behind(call.object.registers())}, &call);
  }
  for (const event& call : checked.events) {
    if (masked.empty() || !call.is_execute()) continue;
    const bool adds = call.arguments.size() > 2 && call.arguments[2].is_registers();
    const term* accumulator = adds ? whole_behind(call.arguments[2].registers()) : results.lookup(&call);
    const SmallVector<const Stmt*> loops = loops_around(checked, call);
    if (accumulator == nullptr || loops.empty()) continue;
    const event* mask = masked.lookup({loops.front(), accumulator});
    if (mask == nullptr || !reduced.contains({loops.front(), accumulator})) continue;
    for (const argument& operand : ArrayRef(call.arguments).take_front(2)) {
      const term* tile = whole_behind(operand.value);
      if (tile->source == nullptr || !tile->source->is({"queue.front", "queue.at"}) || padded.contains(tile)) continue;
      return report.device_warning(checked.finding_at(
          call.owner, operand.written, "slow-path",
          formatv("{0} carries its matrix's edge, which this loop's transforms and reductions test in every round; if "
                  "the loop masks the padding itself, put the operands through padded_view",
                  checked.quoted(operand.written, "the queue's tile")),
          {{mask->location(), "this transform takes the row and column, as a mask does"}}));
    }
  }
}

}  // namespace mathdx::plugin
