// [mathdx-replaced-factors]: a solver has one place in shared memory, and what an earlier call left there is used after
// a later one has filled it again.
#include <map>

#include "checks/checks.hpp"
#include "model/hazards.hpp"

namespace mathdx::plugin {
namespace {

bool fills_solver(const event& call) { return call.is({"product.factor", "factors.inverse"}); }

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
    if (!fills_solver(call)) return does;
    constexpr std::size_t most_recent = 8;
    const std::map<std::size_t, const term*>& own = used[call.product];
    for (auto earlier = own.lower_bound(call.index); earlier != own.begin() && does.starts.size() < most_recent;)
      does.starts.push_back({(--earlier)->second, call.object.written});
    return does;
  };
  for (const hazard& found : find_hazards(checked, effects_of)) {
    const bool is_inverse = found.earlier.call->is("factors.inverse");
    report.error_unless_silenced(found.describe(
        checked, "replaced-factors",
        formatv("{0} is used after '{1}' has taken its place in the solver's memory; use it before, or {2}",
                checked.quoted(found.later.written, "this"), found.earlier.call->name(),
                is_inverse ? "give the inverse a place of its own with inverse(tensor)"
                           : "give the kernel a second solver"),
        "it is replaced here"));
  }
}

}  // namespace mathdx::plugin
