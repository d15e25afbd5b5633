// [mathdx-producer-value]: a queue's producer runs the kernel too, but holds no results and joins no mm.sync(). What it
// pushes must not follow from those. Terms follow only integers, and not round a loop, so this check reads the syntax.
#include "checks/checks.hpp"
#include "model/calls.hpp"
#include "model/kernel.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

// Where a value comes from that the producer does not have.
struct lack {
  const Expr* at = nullptr;
  StringRef reason{};

  explicit operator bool() const { return at != nullptr; }
};

bool is_in_registers(const Expr* object) {
  return object != nullptr && !object->getType().isNull() &&
         llvm::is_contained({"accumulator", "fragment", "vector", "factors"}, kind_of(object->getType()));
}

// The variable that an assignment changes, or a part of.
const ValueDecl* variable_under(const Expr* target) {
  target = target->IgnoreParenImpCasts();
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(target)) {
    return element->getBase()->IgnoreImpCasts()->getType()->isArrayType() ? variable_under(element->getBase())
                                                                          : nullptr;
  }
  if (const auto* member = dyn_cast<MemberExpr>(target))
    return member->isArrow() ? nullptr : variable_under(member->getBase());
  return named_variable(target);
}

const ValueDecl* variable_changed_by(const Stmt* statement) {
  if (const auto* binary = dyn_cast<BinaryOperator>(statement); binary != nullptr && binary->isAssignmentOp())
    return variable_under(binary->getLHS());
  if (const auto* unary = dyn_cast<UnaryOperator>(statement); unary != nullptr && unary->isIncrementDecrementOp())
    return variable_under(unary->getSubExpr());
  const auto* call = dyn_cast<CXXOperatorCallExpr>(statement);
  return call != nullptr && call->isAssignmentOp() ? variable_under(call->getArg(0)) : nullptr;
}

const Expr* condition_of(const Stmt* statement) {
  if (const auto* choice = dyn_cast<IfStmt>(statement)) return choice->getCond();
  if (const auto* counted = dyn_cast<ForStmt>(statement)) return counted->getCond();
  if (const auto* before = dyn_cast<WhileStmt>(statement)) return before->getCond();
  if (const auto* after = dyn_cast<DoStmt>(statement)) return after->getCond();
  if (const auto* range = dyn_cast<CXXForRangeStmt>(statement)) return range->getCond();
  if (const auto* cases = dyn_cast<SwitchStmt>(statement)) return cases->getCond();
  if (const auto* either = dyn_cast<ConditionalOperator>(statement)) return either->getCond();
  const auto* binary = dyn_cast<BinaryOperator>(statement);
  return binary != nullptr && binary->isLogicalOp() ? binary->getLHS() : nullptr;
}

class lacking_values {
 public:
  explicit lacking_values(const kernel& checked) : kernel_(checked) {
    for (const invocation* body : checked.callees_first) {
      functions_.insert(body->function);
      for (const event* call : body->events) note_call(*body, *call);
    }
  }

  // Each pass carries a value at least one step back round a loop, or into a helper.
  void follow() {
    constexpr int most_passes = 6;
    for (int pass = 0; pass < most_passes; ++pass) {
      const std::size_t known = variables_.size() + results_.size();
      for (const FunctionDecl* function : llvm::reverse(functions_)) read(function);
      if (variables_.size() + results_.size() == known) return;
    }
  }

  // The first is enough, since one cause mostly reaches several calls.
  void report_first(reporter& report) const {
    if (found_.empty()) return;
    const auto& [call, cause] = found_.front();
    report.error_unless_silenced(kernel_.finding_at(
        *call, "producer-value",
        formatv("the queue's producer makes this '{0}' too, but lacks a value that decides it; use only parameters, "
                "indices and global memory, pass the value through shared memory and __syncthreads(), or remove "
                "'producer'",
                call->name()),
        {{cause.at->getExprLoc(), cause.reason.str()}}));
  }

 private:
  // A statement that is being read.
  struct level {
    const Stmt* statement;
    lack value{};    // of an expression
    lack control{};  // of whether what follows in it runs
    lack exit{};     // of a loop, from a break or a return in it
    const event* first_use = nullptr;
  };

  void note_call(const invocation& body, const event& call) {
    ++kernel_.work;
    const event* use = call.needs_producer() ? &call : nullptr;
    bool joins =
        call.is({"block_barrier", "copy_wait"}) || (call.is("unknown") && isa_and_nonnull<AsmStmt, CallExpr>(call.at));
    for (const invocation* callee : call.runs) {
      if (use == nullptr) use = first_uses_.lookup(callee);
      joins |= joining_.contains(callee);
    }
    if (use != nullptr) {
      uses_.try_emplace(call.at, use);
      first_uses_.try_emplace(&body, use);
    }
    if (joins) {
      block_barriers_.insert(call.at);
      joining_.insert(&body);
    }
    if (call.is("product.sync")) group_barriers_.insert(call.at);
  }

  void read(const FunctionDecl* function) {
    function_ = function;
    written_.clear();
    unseen_.clear();
    for_each_statement(
        function->getBody(),
        [&](const Stmt* statement) {
          ++kernel_.work;
          levels_.push_back({statement, {}, control_in(statement)});
        },
        [&](const Stmt* /*statement*/) { leave(levels_.pop_back_val()); });
  }

  lack control_in(const Stmt* statement) const {
    if (levels_.empty()) return {};
    if (!isa<LambdaExpr>(statement)) return levels_.back().control;
    const auto user =
        llvm::find_if(llvm::reverse(levels_), [](const level& one) { return isa<CallExpr>(one.statement); });
    const auto* call = user != levels_.rend() ? cast<CallExpr>(user->statement) : nullptr;
    if (call == nullptr || !operation_of(call).ends_with(".for_each")) return {};
    return {call, "the producer has no values to call this function on"};
  }

  // Which is read as a function of its own too.
  bool is_in_lambda() const {
    return llvm::any_of(levels_, [](const level& one) { return isa<LambdaExpr>(one.statement); });
  }

  void leave(level done) {
    const Stmt* statement = done.statement;
    if (const event* use = uses_.lookup(statement)) judge(done, *use);
    if (const auto* expression = dyn_cast<Expr>(statement)) done.value = value_of(expression, done.value);
    note_changes(done);
    if (isa<ReturnStmt>(statement) && (done.value || done.control) && !is_in_lambda())
      results_.try_emplace(function_, done.value ? done.value : done.control);
    if (isa<BreakStmt, ContinueStmt, ReturnStmt>(statement) && done.control) note_jump(done);
    if (done.exit && done.first_use != nullptr) found_.insert({done.first_use, done.exit});
    if (levels_.empty() || isa<LambdaExpr>(statement)) return;
    level& outer = levels_.back();
    if (outer.first_use == nullptr) outer.first_use = done.first_use;
    if (done.value && !outer.value) outer.value = done.value;
    if (done.value && statement == condition_of(outer.statement)) {
      outer.control = done.value;
      if (is_loop(outer.statement)) outer.exit = done.value;
    }
    if (const auto* call = dyn_cast<CallExpr>(outer.statement); call != nullptr && done.value) pass(call, done);
  }

  void judge(level& done, const event& use) {
    done.first_use = &use;
    const lack cause = done.control ? done.control : use.at == done.statement ? done.value : lack{};
    if (cause) found_.insert({&use, cause});
  }

  // Into a helper that uses a queue. Any other gives a result that lacks what its arguments do.
  void pass(const CallExpr* call, const level& argument) {
    const FunctionDecl* callee = call->getDirectCallee();
    if (callee == nullptr || !callee->hasBody() || !uses_.contains(call)) return;
    for (const auto [given, parameter] :
         llvm::zip(operands_of(call).arguments, callee->getDefinition()->parameters())) {
      if (given == argument.statement) variables_.try_emplace(parameter, argument.value);
    }
  }

  lack value_of(const Expr* expression, lack of_operands) const {
    if (expression->getType().isNull()) return {};  // in a generic lambda, whose instances are read too
    // The producer has these objects, though not what is in them.
    if (is_in_registers(expression) || expression->getType()->isVoidType()) return {};
    if (const auto* name = dyn_cast<DeclRefExpr>(expression)) {
      if (unseen_.contains(name->getDecl()))
        return {name, "only mm.sync() orders this read after its write, and the producer does not wait there"};
      const auto* binding = dyn_cast<BindingDecl>(name->getDecl());
      return variables_.lookup(binding != nullptr ? binding->getDecomposedDecl() : name->getDecl());
    }
    const auto* member = dyn_cast<MemberExpr>(expression);
    if (isa<UnaryExprOrTypeTraitExpr, LambdaExpr>(expression) || block_barriers_.contains(expression) ||
        (member != nullptr && !member->getMemberDecl()->isCXXInstanceMember()))
      return {};
    const auto* call = dyn_cast<CallExpr>(expression);
    if (call == nullptr) return of_operands;
    const StringRef label = operation_of(call);
    if (label == "queue.front" || label == "queue.at") return {call, "the producer does not wait for this tile"};
    const auto* method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
    if (method != nullptr && method->isInstance() && is_in_registers(operands_of(call).object))
      return {call, "only the threads that compute have this"};
    if (of_operands || call->getDirectCallee() == nullptr) return of_operands;
    return results_.lookup(call->getDirectCallee()->getDefinition());
  }

  void note_changes(const level& done) {
    if (block_barriers_.contains(done.statement)) {
      written_.clear();
      unseen_.clear();
    }
    if (group_barriers_.contains(done.statement)) unseen_.insert_range(written_);
    if (const auto* declarations = dyn_cast<DeclStmt>(done.statement)) {
      const auto* variable = declarations->isSingleDecl() ? dyn_cast<VarDecl>(declarations->getSingleDecl()) : nullptr;
      if (variable != nullptr && done.value) variables_.try_emplace(variable, done.value);
    }
    const auto* variable = dyn_cast_or_null<VarDecl>(variable_changed_by(done.statement));
    if (variable == nullptr) return;
    if (variable->hasAttr<CUDASharedAttr>()) written_.insert(variable);
    if (variable->hasLocalStorage() && (done.value || done.control))
      variables_.try_emplace(variable, done.value ? done.value : done.control);
  }

  // What follows it, up to where it leads, depends on its condition. So do later rounds of the loops that it leaves.
  void note_jump(const level& jump) {
    for (level& outer : llvm::reverse(levels_)) {
      if (isa<LambdaExpr>(outer.statement)) return;
      outer.control = jump.control;
      if (is_loop(outer.statement) && !isa<ContinueStmt>(jump.statement)) outer.exit = jump.control;
      if (is_loop(outer.statement) && !isa<ReturnStmt>(jump.statement)) return;
      if (isa<SwitchStmt>(outer.statement) && isa<BreakStmt>(jump.statement)) return;
    }
  }

  const kernel& kernel_;
  llvm::SetVector<const FunctionDecl*> functions_;
  llvm::DenseMap<const Stmt*, const event*> uses_;  // by the call that is one, or leads to one
  llvm::DenseMap<const invocation*, const event*> first_uses_;
  llvm::DenseSet<const Stmt*> block_barriers_, group_barriers_;
  llvm::DenseSet<const invocation*> joining_;

  const FunctionDecl* function_ = nullptr;
  SmallVector<level, 0> levels_;
  llvm::DenseMap<const FunctionDecl*, lack> results_;
  llvm::DenseMap<const ValueDecl*, lack> variables_;
  llvm::DenseSet<const ValueDecl*> written_, unseen_;  // __shared__ ones, since the block's last barrier
  llvm::MapVector<const event*, lack> found_;
};

}  // namespace

void check_producer_value(reporter& report, const kernel& checked) {
  if (!checked.has_producer()) return;
  lacking_values values(checked);
  values.follow();
  values.report_first(report);
}

}  // namespace mathdx::plugin
