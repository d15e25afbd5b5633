// [mathdx-divergent-call]: a call that a group of threads must make together is under a condition that splits it.
#include <mathdx/matmul/resolve.hpp>

#include "checks/checks.hpp"
#include "families/validate.hpp"
#include "model/calls.hpp"
#include "model/thread_values.hpp"

namespace mathdx::plugin {
namespace {

// The condition that decides whether `child` of `parent` runs, if one does.
const Expr* guard_of(const Stmt* parent, const Stmt* child) {
  if (const auto* choice = dyn_cast<IfStmt>(parent)) {
    return child == choice->getThen() || child == choice->getElse() ? choice->getCond() : nullptr;
  }
  if (const auto* value = dyn_cast<ConditionalOperator>(parent))
    return child != value->getCond() ? value->getCond() : nullptr;
  if (const auto* loop = dyn_cast<ForStmt>(parent)) return child == loop->getBody() ? loop->getCond() : nullptr;
  if (const auto* loop = dyn_cast<WhileStmt>(parent)) return child == loop->getBody() ? loop->getCond() : nullptr;
  if (const auto* cases = dyn_cast<SwitchStmt>(parent)) return child == cases->getBody() ? cases->getCond() : nullptr;
  return nullptr;
}

// The condition of `if (...) return;`, which guards all that follows it.
const Expr* exit_condition(const Stmt* statement) {
  const auto* choice = dyn_cast<IfStmt>(statement);
  return choice != nullptr && leaves(choice->getThen()) != leaves(choice->getElse()) ? choice->getCond() : nullptr;
}

class walker {
 public:
  walker(session& unit, const FunctionDecl* function) : unit_(unit), function_(function) {}

  void walk(const Stmt* statement) {
    if (const auto* call = dyn_cast<CallExpr>(statement); call != nullptr && !guards_.empty()) judge(call);
    const std::size_t outer = guards_.size();
    for (const Stmt* child : statement->children()) {
      if (child == nullptr) continue;
      const Expr* guard = guard_of(statement, child);
      if (guard != nullptr) guards_.push_back(guard);
      walk(child);
      if (guard != nullptr) guards_.pop_back();
      if (const Expr* exit = isa<CompoundStmt>(statement) ? exit_condition(child) : nullptr) guards_.push_back(exit);
    }
    guards_.truncate(outer);
  }

 private:
  // The block of a function that declares no product has at least a warp.
  xyz<long long> own_block() const {
    const resolution* resolved = unit_.products_of(function_);
    if (resolved == nullptr) return {detail::warp_threads};
    return detail::block_dim_of(in_joint_block(resolved->products).front());
  }

  void judge(const CallExpr* call) {
    if (!calls_ours(call, {"execute", "execute_async", "copy", "copy_wait", "sync", "for_each_tile", "get_tile",
                           "queue_a", "queue_b"}))
      return;
    const std::optional<descriptor> product = product_called(call);
    // Of the free functions, only the copies are collective.
    if (!product && (isa<CXXMethodDecl>(call->getDirectCallee()) || !calls_ours(call, {"copy", "copy_wait"}))) return;
    const execution_scope scope = product ? product->execution.value : per_block;
    if (scope == per_thread) return;
    const xyz<long long> block = product ? product->block_dim.value() : own_block();
    const int group = scope == per_warp ? detail::warp_threads : detail::max_block_threads;

    thread_values threads(function_, block);
    for (const Expr* guard : guards_) {
      const auto pair = threads.disagreement(guard, group);
      if (!pair) continue;
      if (!reported_.insert(guard).second) return;
      finding found{"divergent-call", call->getExprLoc(),
                    formatv("all threads of the {0} must call '{1}' together, but only some may reach it",
                            scope == per_warp ? "warp" : "block", called_name(call)),
                    call->getSourceRange()};
      found.notes.push_back(
          {guard->getBeginLoc(), formatv("this can differ between threads {0} and {1}", pair->first, pair->second)});
      llvm::append_range(found.notes, instantiation_notes(function_));
      unit_.report.warning(found);
      return;
    }
  }

  session& unit_;
  const FunctionDecl* function_;
  SmallVector<const Expr*> guards_;
  std::set<const Expr*> reported_;
};

}  // namespace

void check_divergent_call(session& unit, const FunctionDecl* function) {
  walker(unit, function).walk(function->getBody());
}

}  // namespace mathdx::plugin
