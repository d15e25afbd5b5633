// [mathdx-ordered-flag]: ordered sums reach their matrix after the kernel, so no flag that it sets covers them. The
// order of the two calls is ignored, since a loop or another warp can make either the later one.
#include "checks/checks.hpp"
#include "model/calls.hpp"
#include "model/kernel.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

bool sets_flag(const step& one) { return llvm::is_contained({"set_flag", "tile.set_flag"}, operation_at(one)); }

bool adds_in_order(const step& one) {
  return llvm::is_contained({"accumulator.store", "vector.store"}, operation_at(one)) &&
         kind_of(one.callee->function->parameters().back()->getType()) == "ordered_add";
}

// The call graph knows implicit calls, as of a member's destructor, and the events know which branches are never taken.
class taken_steps {
 public:
  explicit taken_steps(const kernel& checked) : kernel_(checked) {
    for (const event& call : checked.events) owners_.try_emplace(call.at, call.owner);
    llvm::DenseSet<const FunctionDecl*> seen;
    for (const invocation& each : checked.invocations) {
      if (!each.is_complete || !seen.insert(each.function).second) continue;
      note_statements_of(each.function);
    }
  }

  // Null if the step is never taken.
  const invocation* owner_of(const step& one) const {
    return owners_.lookup_or(one.statement, kernel_.callees_first.back());
  }

 private:
  // A lambda in it may be called where the events do not look.
  void note_statements_of(const FunctionDecl* function) {
    int lambdas = 0;
    const auto enter = [&](const Stmt* statement) {
      lambdas += int{isa<LambdaExpr>(statement)};
      if (lambdas == 0) owners_.try_emplace(statement, nullptr);
    };
    const auto leave = [&](const Stmt* statement) { lambdas -= int{isa<LambdaExpr>(statement)}; };
    for (const Stmt* code : code_of(function)) for_each_statement(code, enter, leave);
  }

  const kernel& kernel_;
  llvm::DenseMap<const Stmt*, const invocation*> owners_;
};

}  // namespace

void check_ordered_flag(session& unit, const kernel& checked) {
  const std::vector<step> steps = own_steps(unit.calls.reached_from(checked.function));
  if (llvm::none_of(steps, adds_in_order) || llvm::none_of(steps, sets_flag)) return;
  const taken_steps taken(checked);
  const auto store =
      llvm::find_if(steps, [&](const step& one) { return adds_in_order(one) && taken.owner_of(one) != nullptr; });
  if (store == steps.end()) return;
  for (const step& one : steps) {
    const invocation* const owner = sets_flag(one) ? taken.owner_of(one) : nullptr;
    if (owner == nullptr) continue;
    unit.report.error_unless_silenced(checked.finding_at(
        owner, one.statement, "ordered-flag",
        formatv("the ordered sums of '{0}' reach their matrix only after the kernel has ended, so whoever sees this "
                "flag would miss them; set the flag from the stream after the launch, or use combine::add",
                checked.function->getNameAsString()),
        {{caret_of(store->statement), "the ordered store is here"}}));
  }
}

}  // namespace mathdx::plugin
