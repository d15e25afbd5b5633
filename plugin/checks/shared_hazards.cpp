// [mathdx-missing-wait] and [mathdx-missing-barrier]: a tensor is used while a copy or other threads may be at it.
//
// Statements are followed in order, and a tensor is known by the variable that names it. Whatever might be a barrier
// counts as one, even under a condition, so that a report is never a guess. mathdx-sim finds the rest.
#include "base/library.hpp"
#include "checks/checks.hpp"
#include "model/calls.hpp"

namespace mathdx::plugin {
namespace {

enum class access : std::uint8_t { copying, read, written };

// The calls that touched each tensor since the last wait or barrier.
using history = std::map<std::pair<const ValueDecl*, access>, const CallExpr*>;

const ValueDecl* tensor_named(const Expr* argument) {
  const auto* view = dyn_cast<CallExpr>(as_written(argument));
  if (view != nullptr && calls_ours(view, {"make_tensor", "transpose_view", "conj_transpose_view"})) {
    return tensor_named(view->getArg(0));
  }
  const ValueDecl* variable = named_variable(argument);
  const QualType type = variable != nullptr ? variable->getType().getNonReferenceType() : QualType();
  return !type.isNull() && (type->isPointerType() || type->isArrayType() || as_specialization(type, "tensor"))
             ? variable
             : nullptr;
}

bool may_synchronise(const Stmt* statement) {
  if (isa<AsmStmt>(statement)) return true;
  const auto* call = dyn_cast<CallExpr>(statement);
  if (call == nullptr) return false;
  const FunctionDecl* callee = call->getDirectCallee();
  if (callee == nullptr || (is_users(callee) && !callee->hasBody() && callee->getBuiltinID() == 0)) return true;
  const StringRef name = called_name(call);
  return name.contains("wait") || name.contains("bar") || name.starts_with("__sync") || name == "sync" ||
         (is_ours(callee) && name.starts_with("reduce")) ||
         calls_ours(call, {"queue_a", "queue_b", "push", "front", "pop"});
}

class follower {
 public:
  follower(session& unit, const FunctionDecl* function) : unit_(unit), function_(function) {}

  void follow(const Stmt* statement) {
    if (statement == nullptr || isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(statement)) return;
    if (const auto* choice = dyn_cast<IfStmt>(statement)) {
      follow_each({choice->getInit(), choice->getConditionVariableDeclStmt(), choice->getCond()});
      follow_branches({choice->getThen(), choice->getElse()});
    } else if (const auto* value = dyn_cast<ConditionalOperator>(statement)) {
      follow_branches({value->getTrueExpr(), value->getFalseExpr()});
    } else if (const auto* counted = dyn_cast<ForStmt>(statement)) {
      follow(counted->getInit());
      follow_loop({counted->getCond(), counted->getBody(), counted->getInc()}, !runs_once(counted));
    } else if (isa<WhileStmt, DoStmt, CXXForRangeStmt>(statement)) {
      const auto* once = dyn_cast<DoStmt>(statement);
      follow_loop(SmallVector<const Stmt*>(statement->children()),
                  once == nullptr || constant_value(once->getCond(), unit_.sema.Context) != 0);
    } else {
      follow_plain(statement);
    }
  }

 private:
  void follow_each(ArrayRef<const Stmt*> statements) {
    for (const Stmt* statement : statements) follow(statement);
  }

  void follow_plain(const Stmt* statement) {
    if (isa<SwitchCase, LabelStmt>(statement)) history_.clear();
    for (const Stmt* child : statement->children()) follow(child);
    for (const ValueDecl* variable : changed_variables(statement)) forget(variable);
    if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
      for (const Decl* declared : declarations->decls()) declare(dyn_cast<VarDecl>(declared));
    }
    const auto* call = dyn_cast<CallExpr>(statement);
    if (call != nullptr &&
        (is_block_barrier(call) || called_name(call) == "__syncwarp" || calls_ours(call, {"sync"}))) {
      std::erase_if(history_, [](const auto& known) { return known.first.second != access::copying; });
    } else if (!history_.empty() && (may_synchronise(statement) || (call != nullptr && hides_barrier(call)))) {
      history_.clear();
    } else if (call != nullptr && is_ours(call->getDirectCallee())) {
      follow_our_call(call);
    }
  }

  static bool hides_barrier(const CallExpr* call) {
    bool found = false;
    if (is_users(call->getDirectCallee())) {
      for_each_reachable(call->getDirectCallee()->getBody(),
                         [&](const Stmt* inner) { found |= may_synchronise(inner); });
    }
    return found;
  }

  // What either branch did is done, and what either undid is undone.
  void follow_branches(std::initializer_list<const Stmt*> branches) {
    const history before = history_;
    history after = before;
    history added;
    const llvm::SaveAndRestore muted(muted_, muted_ || repeating_);
    const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
    for (const Stmt* branch : branches) {
      history_ = before;
      follow(branch);
      if (leaves(branch)) continue;
      std::erase_if(after, [&](const auto& known) { return !history_.contains(known.first); });
      for (const auto& known : history_) {
        if (!before.contains(known.first)) added.insert(known);
      }
    }
    history_ = after;
    // A later branch may be taken exactly when this one is not.
    for (const auto& [what, call] : added) conditional_.insert(call);
    history_.merge(added);
  }

  void follow_loop(ArrayRef<const Stmt*> parts, bool repeats) {
    follow_each(parts);
    if (!repeats || repeating_) return;
    const llvm::SaveAndRestore again(repeating_, true);
    follow_each(parts);
  }

  // `for (i = 0; i < N; i += STEP)`, where a template's N allows one step.
  bool runs_once(const ForStmt* loop) const {
    const auto* test = dyn_cast_or_null<BinaryOperator>(loop->getCond());
    const auto* step = dyn_cast_or_null<CompoundAssignOperator>(loop->getInc());
    if (test == nullptr || test->getOpcode() != BO_LT) return false;
    const auto end = constant_value(test->getRHS(), unit_.sema.Context);
    return end && *end <= (step != nullptr ? constant_value(step->getRHS(), unit_.sema.Context).value_or(1) : 1);
  }

  // A variable in a loop may name other memory each time, unless it comes from mm.shared().
  void declare(const VarDecl* variable) {
    if (variable == nullptr || variable->getInit() == nullptr) return;
    const auto* source = dyn_cast<CallExpr>(as_written(variable->getInit()));
    if (source != nullptr && takes_reserved_memory(source)) return;
    forget(variable);
    if (const auto* parts = dyn_cast<DecompositionDecl>(variable)) {
      for (const BindingDecl* part : parts->bindings()) forget(part);
    }
  }

  void forget(const ValueDecl* variable) {
    std::erase_if(history_, [&](const auto& known) { return known.first.first == variable; });
  }

  bool threads_share_tensors() const {
    const resolution* resolved = unit_.products_of(function_);
    return resolved != nullptr && llvm::none_of(resolved->products, [](const product& one) {
             return one.described.execution.value == per_thread;
           });
  }

  void follow_our_call(const CallExpr* call) {
    const std::optional<descriptor> product = product_called(call);
    const bool is_shared_work = !product || product->execution.value != per_thread;
    if (calls_ours(call, {"copy"}) && call->getNumArgs() >= 2) {
      use(call, call->getArg(0), {access::copying, access::written}, std::nullopt);
      use(call, call->getArg(1), {access::read}, access::copying);
    } else if (calls_ours(call, {"clear", "store"}) && call->getNumArgs() == 1 && threads_share_tensors()) {
      use(call, call->getArg(0), {access::read}, access::written);
    } else if (calls_ours(call, {"execute", "execute_async"}) && product) {
      // In the forms that start with alpha, the third tensor is C.
      int position = 0;
      for (const Expr* argument : call->arguments()) {
        const QualType type = argument->getType();
        if (!type->isPointerType() && !type->isArrayType() && !as_specialization(type, "tensor")) continue;
        const bool is_c = ++position == 3;
        if (!is_shared_work) {
          use(call, argument, {access::copying}, std::nullopt);
        } else if (is_c) {
          use(call, argument, {access::copying}, access::written);
        } else {
          use(call, argument, {access::copying, access::written}, access::read);
        }
      }
    }
  }

  void use(const CallExpr* call, const Expr* argument, std::initializer_list<access> conflicts,
           std::optional<access> does) {
    const ValueDecl* tensor = tensor_named(argument);
    if (tensor == nullptr || muted_) return;
    for (const access earlier : conflicts) {
      const auto found = history_.find({tensor, earlier});
      if (found == history_.end() || (conditional_.contains(found->second) && depth_ > 0)) continue;
      report(argument, tensor, earlier, found->second);
      // One wait or barrier mends every tensor.
      std::erase_if(history_, [&](const auto& known) {
        return (known.first.second == access::copying) == (earlier == access::copying);
      });
    }
    if (does) history_[{tensor, *does}] = call;
  }

  void report(const Expr* argument, const ValueDecl* tensor, access earlier, const CallExpr* other) {
    const StringRef when = repeating_ ? ", in the loop's previous round" : "";
    finding found{"missing-barrier", argument->getBeginLoc(), "", argument->getSourceRange()};
    if (earlier == access::copying) {
      found.tag = "missing-wait";
      found.message =
          formatv("'{0}' is used while a copy may still be filling it; call copy_wait() first", tensor->getName());
      found.notes.push_back({other->getExprLoc(), formatv("the copy starts here{0}", when)});
    } else {
      const bool was_read = earlier == access::read;
      found.message =
          formatv("'{0}' is {1} while other threads may still be {2} it; call __syncthreads() or mm.sync() first",
                  tensor->getName(), was_read ? "refilled" : "read", was_read ? "reading" : "writing");
      found.notes.push_back({other->getExprLoc(), formatv("they {0} it here{1}", was_read ? "read" : "write", when)});
    }
    llvm::append_range(found.notes, instantiation_notes(function_));
    unit_.report.warning(found);
  }

  session& unit_;
  const FunctionDecl* function_;
  history history_;
  std::set<const CallExpr*> conditional_;
  int depth_ = 0;           // of branches
  bool repeating_ = false;  // in a loop's second round
  bool muted_ = false;      // in a branch of that round, which may be taken in the first round only
};

}  // namespace

void check_shared_hazards(session& unit, const FunctionDecl* function) {
  follower(unit, function).follow(function->getBody());
  // A lambda runs at a time that is unknown here, so it starts afresh. Generic ones arrive as instantiations.
  for_each_statement(function->getBody(), [&](const Stmt* statement) {
    const auto* lambda = dyn_cast<LambdaExpr>(statement);
    if (lambda != nullptr && !lambda->getCallOperator()->isTemplated())
      follower(unit, function).follow(lambda->getBody());
  });
}

}  // namespace mathdx::plugin
