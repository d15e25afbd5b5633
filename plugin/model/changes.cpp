// Which variables keep their first value, so that another name for that value can be trusted.
#include "model/changes.hpp"

#include <clang/AST/ASTLambda.h>
#include <clang/Basic/Builtins.h>

#include "model/calls.hpp"

namespace mathdx::plugin {
namespace {

// The object of a member function goes by the function's own address.
const void* object_behind_this(const FunctionDecl* function) {
  const DeclContext* scope = function;
  while (isLambdaCallOperator(scope)) scope = scope->getParent()->getParent();
  return scope->isFunctionOrMethod() ? Decl::castFromDeclContext(scope) : nullptr;
}

const Decl* object_named(const ValueDecl* name) {
  const auto* binding = dyn_cast<BindingDecl>(name);
  if (binding == nullptr) return name;
  return binding->getHoldingVar() != nullptr ? binding->getHoldingVar() : binding->getDecomposedDecl();
}

// The operand that an expression stands for, or stands for a part of.
const Expr* whole_of(const Stmt* statement) {
  if (const auto* parentheses = dyn_cast<ParenExpr>(statement)) return parentheses->getSubExpr();
  if (const auto* full = dyn_cast<FullExpr>(statement)) return full->getSubExpr();
  if (const auto* cast = dyn_cast<CastExpr>(statement)) {
    const bool keeps = llvm::is_contained({CK_NoOp, CK_DerivedToBase, CK_UncheckedDerivedToBase}, cast->getCastKind());
    return keeps ? cast->getSubExpr() : nullptr;
  }
  if (const auto* member = dyn_cast<MemberExpr>(statement)) {
    return !member->isArrow() || isa<CXXThisExpr>(member->getBase()->IgnoreImpCasts()) ? member->getBase() : nullptr;
  }
  const auto* call = dyn_cast<CallExpr>(statement);
  return call != nullptr && is_cast_function(call->getDirectCallee()) ? call->getArg(0) : nullptr;
}

}  // namespace

std::optional<loop_counter> counter_of(const ForStmt* loop) {
  const auto* first = dyn_cast_or_null<DeclStmt>(loop->getInit());
  const auto* variable =
      first != nullptr && first->isSingleDecl() ? dyn_cast<VarDecl>(first->getSingleDecl()) : nullptr;
  if (variable == nullptr || !variable->getType()->isIntegerType() || loop->getInc() == nullptr) return std::nullopt;
  const Expr* step = loop->getInc()->IgnoreImplicit();
  if (const auto* unary = dyn_cast<UnaryOperator>(step);
      unary != nullptr && unary->isIncrementDecrementOp() && named_variable(unary->getSubExpr()) == variable) {
    return loop_counter{variable, unary->isIncrementOp() ? BO_Add : BO_Sub, nullptr};
  }
  const auto* compound = dyn_cast<CompoundAssignOperator>(step);
  if (compound == nullptr || named_variable(compound->getLHS()) != variable) return std::nullopt;
  return loop_counter{variable, BinaryOperator::getOpForCompoundAssignment(compound->getOpcode()), compound->getRHS()};
}

bool is_cast_function(const FunctionDecl* function) {
  return function != nullptr && llvm::is_contained<unsigned>({Builtin::BImove, Builtin::BIforward, Builtin::BIas_const},
                                                             function->getBuiltinID());
}

void changes::read(const FunctionDecl* function) {
  unread_.push_back(function);
  while (!unread_.empty()) {
    const FunctionDecl* next = unread_.pop_back_val();
    if (!seen_.insert(next).second) continue;
    pending_uses pending;
    for (const Stmt* root : code_of(next)) pending.push_back({root, {.changes = true}});
    while (!pending.empty()) {
      ++work_;
      const auto [statement, how] = pending.pop_back_val();
      if (statement != nullptr) read_statement(next, statement, how, pending);
    }
  }
}

void changes::read_statement(const FunctionDecl* function, const Stmt* statement, use how, pending_uses& pending) {
  const auto* expression = dyn_cast<Expr>(statement);
  if (expression != nullptr && expression->isGLValue() && expression->getType().isConstQualified()) how = {};

  if (const auto* name = dyn_cast<DeclRefExpr>(statement)) {
    note(object_named(name->getDecl()), how);
  } else if (isa<CXXThisExpr>(statement)) {
    note(object_behind_this(function), how);
  } else if (const Expr* whole = whole_of(statement)) {
    pending.push_back({whole, how});
  } else if (const auto* element = dyn_cast<ArraySubscriptExpr>(statement)) {
    const Expr* array = element->getBase()->IgnoreImpCasts();
    pending.append({{array->getType()->isArrayType() ? array : element->getBase(), how}, {element->getIdx(), {}}});
  } else if (const auto* cast = dyn_cast<CastExpr>(statement)) {
    pending.push_back({cast->getSubExpr(), {!llvm::is_contained({CK_LValueToRValue, CK_ToVoid}, cast->getCastKind())}});
  } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
    for (const Decl* one : declarations->decls()) read_variable(dyn_cast<VarDecl>(one), pending);
  } else if (const auto* lambda = dyn_cast<LambdaExpr>(statement)) {
    // Its body names the captured variables themselves.
    for (const auto [capture, initialiser] : llvm::zip(lambda->captures(), lambda->capture_inits())) {
      if (lambda->isInitCapture(&capture)) read_variable(llvm::cast<VarDecl>(capture.getCapturedVar()), pending);
      if (!lambda->isInitCapture(&capture)) pending.push_back({initialiser, {}});
    }
    llvm::append_range(unread_, call_operators(lambda->getLambdaClass()));
  } else if (const auto* construction = dyn_cast<CXXConstructExpr>(statement)) {
    read_arguments(construction->getConstructor(), {construction->getArgs(), construction->getNumArgs()}, pending);
  } else if (const auto* call = dyn_cast<CallExpr>(statement); call != nullptr && call->getDirectCallee() != nullptr) {
    const FunctionDecl* callee = call->getDirectCallee();
    const auto [object, arguments] = operands_of(call);
    if (object != nullptr) {
      const auto* method = llvm::cast<CXXMethodDecl>(callee);
      const bool assigns =
          method->getOverloadedOperator() == OO_Equal || (isLambdaCallOperator(method) && !method->isConst());
      pending.push_back({object, assigns              ? use{true}
                                 : method->isStatic() ? use{}
                                                      : use_by(callee, callee->getDefinition())});
    }
    read_arguments(callee, arguments, pending);
  } else if (const auto* loop = dyn_cast<ForStmt>(statement); loop != nullptr && counter_of(loop)) {
    counters_.insert(counter_of(loop)->variable);
    for (const Stmt* child : loop->children())
      pending.push_back({child != loop->getInc() ? child : counter_of(loop)->step, {true}});
  } else {
    if (isa<MaterializeTemporaryExpr>(statement)) note(statement, how);
    for (const Stmt* child : statement->children()) pending.push_back({child, {true}});
  }
}

void changes::read_variable(const VarDecl* variable, pending_uses& pending) {
  if (variable == nullptr) return;
  const bool binds = variable->getType()->isReferenceType();
  pending.push_back({variable->getInit(), {!binds, binds ? variable : nullptr}});
  if (const auto* parts = dyn_cast<DecompositionDecl>(variable)) {
    for (const BindingDecl* part : parts->flat_bindings()) read_variable(part->getHoldingVar(), pending);
  }
}

void changes::read_arguments(const FunctionDecl* callee, ArrayRef<const Expr*> arguments, pending_uses& pending) {
  const FunctionDecl* definition = callee->getDefinition();
  for (const auto [index, argument] : llvm::enumerate(arguments)) {
    const bool has_parameter = definition != nullptr && index < definition->getNumParams();
    const bool binds = argument->isGLValue() && !argument->getType().isConstQualified();
    pending.push_back(
        {argument, binds ? use_by(callee, has_parameter ? definition->getParamDecl(index) : nullptr) : use{true}});
  }
}

// The library changes what a tensor or an accumulator holds, but never which one it is.
changes::use changes::use_by(const FunctionDecl* callee, const void* reference) {
  if (functions_.is_library(callee)) return {};
  if (reference == nullptr || is_virtual(callee) || !callee->hasBody()) return {!callee->isTrivial()};
  unread_.push_back(callee->getDefinition());
  return {false, reference};
}

void changes::note(const void* object, use how) {
  if (object == nullptr) return;
  if (how.reference != nullptr) bound_to_[how.reference].push_back(object);
  if (!how.changes && !changed_.contains(how.reference)) return;
  SmallVector<const void*> pending{object};
  while (!pending.empty()) {
    const void* next = pending.pop_back_val();
    if (changed_.insert(next).second) llvm::append_range(pending, bound_to_.lookup(next));
  }
}

}  // namespace mathdx::plugin
