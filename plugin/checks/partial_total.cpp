// [mathdx-partial-total]: each of the two groups that run a ping_pong epilogue has its own copy of a running total, and
// a plain store afterwards lets one part overwrite the other.
#include <clang/AST/ParentMap.h>

#include "checks/checks.hpp"
#include "model/arrivals.hpp"
#include "model/hazards.hpp"
#include "model/origins.hpp"

namespace mathdx::plugin {
namespace {

// What the call computes into, or null.
const argument* changed_by(const event& call) {
  if (call.is({"accumulator.transform", "vector.transform"})) return &call.object;
  if (call.is_execute() && call.arguments.size() > 2 && call.arguments[2].is_registers()) return &call.arguments[2];
  if (call.is("axpby")) return &call.arguments.back();
  if (!call.is("accumulator.element")) return nullptr;
  const auto* user = dyn_cast_or_null<BinaryOperator>(call.owner->code->getParentMap().getParentIgnoreParens(call.at));
  return user != nullptr && user->isAssignmentOp() && user->getLHS()->IgnoreParens() == call.at ? &call.object
                                                                                                : nullptr;
}

const argument* destination_of(const event& call) {
  if (call.is_combining_store()) return nullptr;
  if (call.is({"accumulator.store", "vector.store"})) return &call.arguments.front();
  return call.is("accumulator.axpby") ? &call.arguments.back() : nullptr;
}

bool is_same_in_all_threads(const term* value, int depth = 8) {
  if ((value->depends & depends_on::thread) != 0 || depth == 0) return false;
  if (value->is(term_kind::unknown) || value->is(term_kind::object)) return false;
  return llvm::all_of(value->operands, [&](const term* one) { return is_same_in_all_threads(one, depth - 1); });
}

class totals {
 public:
  explicit totals(const kernel& checked) : kernel_(checked) {
    const origins made(checked);
    for (const event& call : checked.events) {
      const argument* changed = call.owner->is_ping_pong() ? changed_by(call) : nullptr;
      const event* source = changed != nullptr ? made.of(*changed) : nullptr;
      if (source == nullptr || !source->product->ping_pong || source->is_pipeline()) continue;
      const event* loop = call.owner->epilogue;
      const term* total = whole_behind(changed->registers());
      if (total == nullptr || root_of(total)->id >= loop->first_term) continue;
      if (changes_.try_emplace({loop, total}, &call).second) changed_in_[loop].push_back({total, changed->written});
      first_loop_.try_emplace(total, loop);
    }
  }

  void judge(reporter& report) {
    if (changes_.empty()) return;
    thread_values values(kernel_, {});
    const arrivals stores(kernel_, values, false, [](const event& call) { return destination_of(call) != nullptr; });
    for (const arrival& one : stores.all()) {
      const event* loop = first_loop_.lookup(total_in(one.call->object));
      if (loop == nullptr || !is_same_in_all_threads(destination_of(*one.call)->value)) continue;
      const int second_group = loop->product->threads;
      if (second_group < values.lanes() && one.lanes.test(0) && one.lanes.test(second_group)) clashes_.insert(one.call);
    }
    for (hazard found : find_hazards(kernel_, [&](const event& call) { return effects_of(call); })) {
      found.earlier.call = changes_.lookup({found.earlier.call, found.earlier.what});
      report.error_unless_silenced(found.describe(
          kernel_, "partial-total",
          formatv("two groups run a ping_pong epilogue in turn, so each holds a part of {0}, and in '{1}' one would "
                  "overwrite the other; store it with combine::add, or use '.schedule = cooperative'",
                  kernel_.quoted(found.later.written, "this total"), found.later.call->name()),
          "the epilogue changes it here"));
    }
  }

 private:
  // The map of a total is as partial as the total.
  const term* total_in(const argument& object) const {
    if (!object.is_held_by_threads()) return nullptr;
    const term* own = whole_behind(object.registers());
    const event* source = object.value->source;
    if (first_loop_.contains(own) || source == nullptr || !source->is({"accumulator.map", "vector.map"})) return own;
    const term* mapped = whole_behind(source->object.registers());
    const event* loop = first_loop_.lookup(mapped);
    return loop != nullptr && loop->index < source->index ? mapped : nullptr;
  }

  effects effects_of(const event& call) const {
    if (call.owner->epilogue != nullptr) return {};
    if (call.is_pipeline()) return {.starts = changed_in_.lookup(&call)};
    if (clashes_.contains(&call)) return {.conflicts = {{total_in(call.object), call.object.written}}};
    if (call.is("bind")) return {.ends_all = first_loop_.contains(call.object.address)};
    if (call.is_reduction() ||
        call.is({"slice", "accumulator.transform", "vector.transform", "accumulator.map", "vector.map"}))
      return {};
    // Any other use may replace the values, or be how the groups join their parts.
    const auto is_total = [&](const argument& one) { return first_loop_.contains(total_in(one)); };
    return {.ends_all = is_total(call.object) || llvm::any_of(call.arguments, is_total)};
  }

  const kernel& kernel_;
  llvm::DenseMap<std::pair<const event*, const term*>, const event*> changes_;  // by for_each_tile and address
  llvm::DenseMap<const event*, SmallVector<access, 1>> changed_in_;
  llvm::DenseMap<const term*, const event*> first_loop_;
  llvm::DenseSet<const event*> clashes_;  // stores that both groups make, to one place
};

}  // namespace

void check_partial_total(reporter& report, const kernel& checked) {
  if (checked.has_ping_pong()) totals(checked).judge(report);
}

}  // namespace mathdx::plugin
