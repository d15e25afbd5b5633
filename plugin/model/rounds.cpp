// Counted loops that start at a thread's own index, and so may have more rounds in some threads than in others.
#include "model/rounds.hpp"

#include "model/calls.hpp"

namespace mathdx::plugin {
namespace {

struct sure_call {
  const Stmt* at = nullptr;  // the first that stands under no condition and after no jump
  bool jumps = false;
};

sure_call first_sure_call(const kernel& checked, const Stmt* code, llvm::function_ref<bool(const Stmt*)> is_wanted) {
  const auto branches = [](const Stmt* statement) {
    const auto* binary = dyn_cast<BinaryOperator>(statement);
    return is_loop(statement) || isa<IfStmt, SwitchStmt, AbstractConditionalOperator>(statement) ||
           (binary != nullptr && binary->isLogicalOp());
  };
  sure_call found;
  int conditions = 0;
  int lambdas = 0;
  for_each_statement(
      code,
      [&](const Stmt* statement) {
        ++checked.work;
        conditions += branches(statement) ? 1 : 0;
        lambdas += isa<LambdaExpr>(statement) ? 1 : 0;
        if (found.at == nullptr && !found.jumps && conditions == 0 && is_wanted(statement)) found.at = statement;
      },
      [&](const Stmt* statement) {
        conditions -= branches(statement) ? 1 : 0;
        lambdas -= isa<LambdaExpr>(statement) ? 1 : 0;
        found.jumps |= lambdas == 0 && isa<BreakStmt, ContinueStmt, ReturnStmt, GotoStmt>(statement);
      });
  return found;
}

}  // namespace

std::optional<long long> rounds_of(const counted_loop& loop, thread_values& values, int lane) {
  if (loop.end == nullptr) return std::nullopt;
  const long long first = values.at(loop.first, lane);
  const long long step = values.at(loop.step, lane);
  const long long end = values.at(loop.end, lane);
  // A negative one may be compared as unsigned.
  if (first < 0 || step <= 0 || end < 0) return std::nullopt;
  return first < end ? (end - first - 1) / step + 1 : 0;
}

std::vector<repeated_call> calls_in_every_round(const kernel& checked, llvm::function_ref<bool(const event&)> matters) {
  std::vector<repeated_call> found;
  if (llvm::all_of(checked.callees_first, [](const invocation* body) { return body->thread_loops.empty(); }))
    return found;
  llvm::DenseMap<const invocation*, const event*> always_made;
  for (const invocation* body : checked.callees_first) {
    llvm::DenseMap<const Stmt*, repeated_call> calls;
    for (const event* call : body->events) {
      const event* inner = call->is("helper") && !call->runs.empty() ? always_made.lookup(call->runs.front()) : nullptr;
      if (matters(*call) || inner != nullptr) calls[call->at] = {nullptr, inner != nullptr ? inner : call, call};
    }
    if (calls.empty()) continue;
    const auto is_wanted = [&](const Stmt* statement) { return calls.contains(statement); };
    if (const Stmt* at = first_sure_call(checked, body->function->getBody(), is_wanted).at)
      always_made[body] = calls[at].call;
    for (const counted_loop& loop : body->thread_loops) {
      const sure_call sure = first_sure_call(checked, loop.statement->getBody(), is_wanted);
      if (sure.at != nullptr && !sure.jumps) found.push_back({&loop, calls[sure.at].call, calls[sure.at].through});
    }
  }
  return found;
}

}  // namespace mathdx::plugin
