// Finds things in function bodies: statements, calls of the library, and the product that a call belongs to.
#pragma once

#include <mathdx/matmul/descriptor.hpp>

#include "base/clang.hpp"

namespace mathdx::plugin {

using statement_visitor = llvm::function_ref<void(const Stmt*)>;

// Visits a statement and all that it contains, outermost first.
void for_each_statement(const Stmt* root, statement_visitor visit);

// The same, and on into each function of the user's that is called on the way.
void for_each_reachable(const Stmt* root, statement_visitor visit);

// Whether a branch ends by jumping away.
bool leaves(const Stmt* statement);

// Neither ours nor from a system header.
bool is_users(const Decl* declaration);

// The name that is called. Empty for operators and pointers.
StringRef called_name(const CallExpr* call);

// Whether this calls one of our functions, free or member, by one of these names.
bool calls_ours(const CallExpr* call, std::initializer_list<StringRef> names);

// For `mm.f()`, the resolved descriptor of `mm`, with the block that it shares with the function's other products.
std::optional<descriptor> product_called(const CallExpr* call);

// mm.shared(), with no pointer.
bool takes_reserved_memory(const CallExpr* call);

// __syncthreads(), its counting forms, or the sync of a cooperative group that spans the block.
bool is_block_barrier(const CallExpr* call);

// The expression without the casts, copies and temporaries that Clang puts around it.
const Expr* as_written(const Expr* expression);

// The variable or structured binding that an expression names, or null.
const ValueDecl* named_variable(const Expr* expression);

// The variables that this statement itself may change: it assigns, steps or hands out a reference to them.
SmallVector<const ValueDecl*> changed_variables(const Stmt* statement);

std::optional<long long> constant_value(const Expr* expression, const ASTContext& context);

}  // namespace mathdx::plugin
