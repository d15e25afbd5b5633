// Finds things in function bodies: statements, calls of the library, and the product that a call belongs to.
#include "model/calls.hpp"

#include <mathdx/matmul/resolve.hpp>

#include "base/library.hpp"
#include "families/validate.hpp"
#include "model/values.hpp"

namespace mathdx::plugin {
namespace {

const CXXRecordDecl* receiver_of(const CallExpr* call) {
  const Expr* callee = call->getCallee()->IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<MemberExpr>(callee)) {
    return member->getBase()->IgnoreParenImpCasts()->getType()->getAsCXXRecordDecl();
  }
  const auto* named = dyn_cast<DeclRefExpr>(callee);
  return named != nullptr ? named->getQualifier().getAsRecordDecl() : nullptr;
}

bool is_cooperative_block(QualType type) {
  const CXXRecordDecl* group = type->getAsCXXRecordDecl();
  return group != nullptr && llvm::is_contained({"thread_block", "grid_group", "cluster_group"}, group->getName());
}

}  // namespace

void for_each_statement(const Stmt* root, statement_visitor visit) {
  if (root == nullptr) return;
  visit(root);
  for (const Stmt* child : root->children()) for_each_statement(child, visit);
}

void for_each_reachable(const Stmt* root, statement_visitor visit) {
  SmallVector<const Stmt*> bodies{root};
  llvm::SmallPtrSet<const Stmt*, 8> seen{root};
  while (!bodies.empty()) {
    for_each_statement(bodies.pop_back_val(), [&](const Stmt* statement) {
      visit(statement);
      const FunctionDecl* callee = nullptr;
      if (const auto* call = dyn_cast<CallExpr>(statement)) callee = call->getDirectCallee();
      if (const auto* construction = dyn_cast<CXXConstructExpr>(statement)) callee = construction->getConstructor();
      if (is_users(callee) && callee->hasBody() && seen.insert(callee->getBody()).second) {
        bodies.push_back(callee->getBody());
      }
    });
  }
}

bool leaves(const Stmt* statement) {
  if (const auto* block = dyn_cast_or_null<CompoundStmt>(statement)) return leaves(block->body_back());
  return isa_and_nonnull<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(statement);
}

bool is_users(const Decl* declaration) {
  if (declaration == nullptr || declaration->isImplicit()) return false;
  ASTContext& context = declaration->getASTContext();
  return !context.getSourceManager().isInSystemHeader(declaration->getLocation()) &&
         !in_library(context, declaration->getLocation());
}

StringRef called_name(const CallExpr* call) {
  const FunctionDecl* callee = call->getDirectCallee();
  return callee != nullptr && callee->getIdentifier() != nullptr ? callee->getName() : "";
}

bool calls_ours(const CallExpr* call, std::initializer_list<StringRef> names) {
  return llvm::is_contained(names, called_name(call)) && is_ours(call->getDirectCallee());
}

std::optional<descriptor> product_called(const CallExpr* call) {
  const auto* type = dyn_cast_or_null<ClassTemplateSpecializationDecl>(receiver_of(call));
  if (!is_ours(type, "matmul")) return std::nullopt;
  std::vector<product> products;
  for (const TemplateArgument& argument : type->getTemplateArgs()[1].pack_elements()) {
    products.push_back({"", read_descriptor(argument).value_or(descriptor{}), {}});
  }
  return detail::resolve(in_joint_block(products)[type->getTemplateArgs()[0].getAsIntegral().getZExtValue()]);
}

bool takes_reserved_memory(const CallExpr* call) {
  return isa<CXXOperatorCallExpr>(call) && call->getNumArgs() == 1 &&
         as_specialization(call->getArg(0)->getType(), "shared_key") != nullptr;
}

bool is_block_barrier(const CallExpr* call) {
  if (called_name(call) != "sync") return called_name(call).starts_with("__syncthreads");
  if (call->getNumArgs() == 1) return is_cooperative_block(call->getArg(0)->getType());
  const auto* method = dyn_cast<CXXMethodDecl>(call->getDirectCallee());
  return method != nullptr && is_cooperative_block(method->getASTContext().getCanonicalTagType(method->getParent()));
}

const Expr* as_written(const Expr* expression) {
  for (const Expr* outer = nullptr; outer != expression;) {
    outer = expression;
    expression = expression->IgnoreImplicit()->IgnoreParens();
    const auto* copy = dyn_cast<CXXConstructExpr>(expression);
    if (copy != nullptr && copy->getConstructor()->isCopyOrMoveConstructor()) expression = copy->getArg(0);
  }
  return expression;
}

const ValueDecl* named_variable(const Expr* expression) {
  const auto* name = dyn_cast<DeclRefExpr>(as_written(expression));
  return name != nullptr && isa<VarDecl, BindingDecl>(name->getDecl()) ? name->getDecl() : nullptr;
}

SmallVector<const ValueDecl*> changed_variables(const Stmt* statement) {
  SmallVector<const ValueDecl*> changed;
  const auto* call = dyn_cast<CallExpr>(statement);
  const bool keeps_arguments = call != nullptr && !called_name(call).empty() && is_ours(call->getDirectCallee());
  if (keeps_arguments || isa<ImplicitCastExpr, ParenExpr, MemberExpr, LambdaExpr>(statement)) return changed;
  // Every use that only reads has a cast around the name.
  for (const Stmt* child : statement->children()) {
    const auto* operand = dyn_cast_or_null<Expr>(child);
    const auto* name = operand != nullptr ? dyn_cast<DeclRefExpr>(operand->IgnoreParens()) : nullptr;
    if (name != nullptr && !name->getType().isConstQualified()) changed.push_back(name->getDecl());
  }
  return changed;
}

std::optional<long long> constant_value(const Expr* expression, const ASTContext& context) {
  Expr::EvalResult result;
  if (expression == nullptr || expression->isValueDependent() || !expression->EvaluateAsInt(result, context)) {
    return std::nullopt;
  }
  return result.Val.getInt().tryExtValue();
}

}  // namespace mathdx::plugin
