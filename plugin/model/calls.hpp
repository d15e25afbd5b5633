// Finds things in function bodies: statements, calls and their operands.
#pragma once

#include "base/clang.hpp"

namespace mathdx::plugin {

using statement_visitor = llvm::function_ref<void(const Stmt*)>;

// Visits a statement and all that it contains, outermost first. `leave` sees each after its contents.
void for_each_statement(const Stmt* root, statement_visitor visit, statement_visitor leave = nullptr);

// A function's body, after a constructor's initialisers.
SmallVector<const Stmt*, 2> code_of(const FunctionDecl* function);

// Neither ours nor from a system header.
bool is_users(const Decl* declaration);

struct call_operands {
  const Expr* object;  // of a member function, also of a static one that is called on an object
  ArrayRef<const Expr*> arguments;
};

call_operands operands_of(const CallExpr* call);

bool is_virtual(const FunctionDecl* function);

// Null if the type's destructor does nothing.
const FunctionDecl* destructor_of(QualType type);

// threadIdx.x, blockDim.y and their like, which Clang reads through functions.
struct index_read {
  StringRef variable;
  int axis;
};

std::optional<index_read> builtin_index(const FunctionDecl* function);

// The expression without the casts, copies and temporaries that Clang puts around it.
const Expr* as_written(const Expr* expression);

// The variable or structured binding that an expression names, or null.
const ValueDecl* named_variable(const Expr* expression);

std::optional<long long> constant_value(const Expr* expression, const ASTContext& context);

}  // namespace mathdx::plugin
