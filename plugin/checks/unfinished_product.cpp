// [mathdx-unfinished-product]: an accumulator is used between execute_async and a wait.
//
// It follows the statements of one block, and takes whatever might wait for a wait, so that an error is never a guess.
#include "base/library.hpp"
#include "checks/checks.hpp"
#include "model/calls.hpp"

namespace mathdx::plugin {
namespace {

// The execute_async that is still adding to each variable.
using running_products = std::map<const ValueDecl*, const CallExpr*>;

const CallExpr* as_async_product(const Expr* expression) {
  const auto* call = expression != nullptr ? dyn_cast<CallExpr>(as_written(expression)) : nullptr;
  return call != nullptr && calls_ours(call, {"execute_async"}) ? call : nullptr;
}

// `auto acc = mm.execute_async(a, b);`, `acc = mm.execute_async(a, b);` or `mm.execute_async(a, b, acc);`
void note_start(const Stmt* statement, running_products& running) {
  if (const auto* declaration = dyn_cast<DeclStmt>(statement); declaration != nullptr && declaration->isSingleDecl()) {
    const auto* variable = dyn_cast<VarDecl>(declaration->getSingleDecl());
    if (const CallExpr* call = variable != nullptr ? as_async_product(variable->getInit()) : nullptr)
      running[variable] = call;
  }
  const auto* expression = dyn_cast<Expr>(statement);
  if (expression == nullptr) return;
  const auto* assignment = dyn_cast<CXXOperatorCallExpr>(as_written(expression));
  if (assignment != nullptr && assignment->getOperator() == OO_Equal) {
    if (const CallExpr* call = as_async_product(assignment->getArg(1)))
      running[named_variable(assignment->getArg(0))] = call;
  } else if (const CallExpr* call = as_async_product(expression); call != nullptr && call->getNumArgs() >= 3) {
    running[named_variable(call->getArg(2))] = call;
  }
}

bool may_wait(const Stmt* statement) {
  bool found = false;
  for_each_statement(statement, [&](const Stmt* inner) {
    const auto* call = dyn_cast<CallExpr>(inner);
    found |= isa<AsmStmt, LabelStmt, SwitchCase>(inner) ||
             (call != nullptr && (call->getDirectCallee() == nullptr || is_users(call->getDirectCallee()) ||
                                  calls_ours(call, {"wait", "execute"})));
  });
  return found;
}

// The object whose values this call reads or writes, if it is a member function of ours.
const Expr* object_used(const Stmt* statement) {
  if (const auto* call = dyn_cast<CXXMemberCallExpr>(statement)) {
    return calls_ours(call, {"store", "load", "axpby", "as", "transform", "reduce_rows", "reduce_cols", "clear"})
               ? call->getImplicitObjectArgument()
               : nullptr;
  }
  const auto* index = dyn_cast<CXXOperatorCallExpr>(statement);
  return index != nullptr && index->getOperator() == OO_Subscript ? index->getArg(0) : nullptr;
}

void report_uses(session& unit, const FunctionDecl* function, const Stmt* statement, running_products& running) {
  if (statement == nullptr || isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(statement)) return;
  for (const Stmt* child : statement->children()) report_uses(unit, function, child, running);
  const Expr* object = object_used(statement);
  const auto product = object != nullptr ? running.find(named_variable(object)) : running.end();
  if (product == running.end() || product->first == nullptr) return;
  finding found{
      "unfinished-product", object->getBeginLoc(),
      formatv("'{0}' is used while its product may still be running; call {0}.wait() first", product->first->getName()),
      object->getSourceRange()};
  found.notes.push_back({product->second->getExprLoc(), "the product starts here"});
  llvm::append_range(found.notes, instantiation_notes(function));
  unit.report.error(found);
  running.clear();
}

}  // namespace

void check_unfinished_product(session& unit, const FunctionDecl* function) {
  for_each_statement(function->getBody(), [&](const Stmt* block) {
    if (!isa<CompoundStmt>(block)) return;
    running_products running;
    for (const Stmt* statement : block->children()) {
      if (!running.empty() && may_wait(statement)) running.clear();
      if (!running.empty()) report_uses(unit, function, statement, running);
      note_start(statement, running);
    }
  });
}

}  // namespace mathdx::plugin
