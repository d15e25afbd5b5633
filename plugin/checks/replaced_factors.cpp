// [mathdx-replaced-factors]: a solver has one place in shared memory, and what an earlier call left there is used after
// a later one has filled it again.
#include <map>

#include "checks/checks.hpp"
#include "model/hazards.hpp"

namespace mathdx::plugin {
namespace {

bool fills_solver(const event& call) { return call.is({"product.factor", "factors.inverse"}); }

// The tensor that a call fills, if any.
const argument* tensor_filled_by(const event& call) {
  if (call.is({"copy", "product.copy"})) return &call.arguments[1];
  if (call.is({"clear", "accumulator.store"})) return call.arguments.data();
  return call.solver_output();
}

// The solver whose factors a call overwrites through the A of its shared(), if any.
const product_facts* overwritten_solver(const event& call) {
  const argument* to = tensor_filled_by(call);
  const term* whole = to != nullptr ? whole_behind(to->value) : nullptr;
  if (whole != nullptr && whole->is(term_kind::member) && whole->operands[1]->number == 0) whole = whole->operands[0];
  if (whole == nullptr || !whole->is(term_kind::reserved) || whole->product == nullptr) return nullptr;
  const bool is_own_store = call.is("factors.store") && call.product == whole->product;
  return whole->product->shares_factors && !is_own_store ? whole->product : nullptr;
}

const char* cure_for(const event& replacing) {
  if (replacing.is("factors.inverse")) return "give the inverse a place of its own with inverse(tensor)";
  return replacing.is("product.factor") ? "give the kernel a second solver"
                                        : "fill another tensor than the A of shared()";
}

// The factors and inverses that a call reads.
SmallVector<access, 1> results_in(const event& call) {
  SmallVector<access, 1> found;
  const auto consider = [&](const argument& one) {
    const term* whole = one.value != nullptr ? whole_behind(one.value) : nullptr;
    if (whole != nullptr && whole->source != nullptr && fills_solver(*whole->source))
      found.push_back({whole, one.written});
  };
  if (call.is({"bind", "factors.result"})) return found;
  consider(call.object);
  llvm::for_each(call.arguments, consider);
  return found;
}

}  // namespace

void check_replaced_factors(reporter& report, const kernel& checked) {
  // By solver, and then by the call that made them.
  llvm::DenseMap<const product_facts*, std::map<std::size_t, const term*>> used;
  for (const event& call : checked.events) {
    for (const access& one : results_in(call)) used[one.what->source->product][one.what->source->index] = one.what;
  }
  const auto effects_of = [&](const event& call) {
    effects does{.conflicts = results_in(call)};
    const product_facts* filled = fills_solver(call) ? call.product : overwritten_solver(call);
    if (filled == nullptr) return does;
    constexpr std::size_t most_recent = 8;
    const std::map<std::size_t, const term*>& own = used[filled];
    for (auto earlier = own.lower_bound(call.index); earlier != own.begin() && does.starts.size() < most_recent;)
      does.starts.push_back(
          {(--earlier)->second, fills_solver(call) ? call.object.written : tensor_filled_by(call)->written});
    return does;
  };
  for (const hazard& found : find_hazards(checked, effects_of)) {
    report.error_unless_silenced(found.describe(
        checked, "replaced-factors",
        formatv("{0} is used after '{1}' has taken its place in the solver's memory; use it before, or {2}",
                checked.quoted(found.later.written, "this"), found.earlier.call->name(), cure_for(*found.earlier.call)),
        "it is replaced here"));
  }
}

}  // namespace mathdx::plugin
