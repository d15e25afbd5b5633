// Finds things in function bodies: statements, calls and their operands.
#include "model/calls.hpp"

#include "base/library.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {

void for_each_statement(const Stmt* root, statement_visitor visit, statement_visitor leave) {
  SmallVector<std::pair<const Stmt*, bool>, 64> pending{{root, false}};
  while (!pending.empty()) {
    const auto [statement, is_visited] = pending.pop_back_val();
    if (statement == nullptr) continue;
    if (is_visited) {
      leave(statement);
      continue;
    }
    visit(statement);
    if (leave) pending.emplace_back(statement, true);
    const std::size_t first = pending.size();
    for (const Stmt* child : statement->children()) pending.emplace_back(child, false);
    std::reverse(pending.begin() + first, pending.end());
  }
}

SmallVector<const Stmt*, 2> code_of(const FunctionDecl* function) {
  SmallVector<const Stmt*, 2> code;
  if (const auto* constructor = dyn_cast_or_null<CXXConstructorDecl>(function->getDefinition())) {
    for (const CXXCtorInitializer* one : constructor->inits()) code.push_back(one->getInit());
  }
  code.push_back(function->getBody());
  return code;
}

bool is_users(const Decl* declaration) {
  if (declaration == nullptr || declaration->isImplicit()) return false;
  ASTContext& context = declaration->getASTContext();
  return !context.getSourceManager().isInSystemHeader(declaration->getLocation()) &&
         !in_library(context, declaration->getLocation());
}

call_operands operands_of(const CallExpr* call) {
  const ArrayRef<const Expr*> all(call->getArgs(), call->getNumArgs());
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
  if (method == nullptr || method->isExplicitObjectMemberFunction()) return {nullptr, all};
  if (isa<CXXOperatorCallExpr>(call)) return {all.front(), all.drop_front()};
  const auto* member = dyn_cast<MemberExpr>(call->getCallee()->IgnoreParenImpCasts());
  return {member != nullptr ? member->getBase() : nullptr, all};
}

bool is_virtual(const FunctionDecl* function) {
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  return method != nullptr && method->isVirtual();
}

const FunctionDecl* destructor_of(QualType type) {
  const CXXRecordDecl* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  return record != nullptr && record->hasDefinition() && !record->hasTrivialDestructor() ? record->getDestructor()
                                                                                         : nullptr;
}

// threadIdx.x is __cuda_builtin_threadIdx_t::__fetch_builtin_x().
std::optional<index_read> builtin_index(const FunctionDecl* function) {
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(function);
  StringRef axis = method != nullptr && method->getIdentifier() != nullptr ? method->getName() : "";
  if (!axis.consume_front("__fetch_builtin_") || axis.size() != 1) return std::nullopt;
  return index_read{method->getParent()->getName().split("builtin_").second.split('_').first, axis.front() - 'x'};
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

std::optional<long long> constant_value(const Expr* expression, const ASTContext& context) {
  Expr::EvalResult result;
  if (expression == nullptr || expression->isValueDependent() || !expression->EvaluateAsInt(result, context)) {
    return std::nullopt;
  }
  return result.Val.getInt().tryExtValue();
}

}  // namespace mathdx::plugin
