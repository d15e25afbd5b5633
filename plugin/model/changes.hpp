// Which variables keep their first value, so that another name for that value can be trusted.
#pragma once

#include "model/reach.hpp"

namespace mathdx::plugin {

// `for (int i = FIRST; ...; i += STEP)`
struct loop_counter {
  const VarDecl* variable;
  BinaryOperatorKind operation;
  const Expr* step;  // null for 1
};

std::optional<loop_counter> counter_of(const ForStmt* loop);

// std::move and its like, which give back their argument.
bool is_cast_function(const FunctionDecl* function);

// Any use of an object counts as a change unless it is known to read. One that is given to a reference changes if the
// reference does.
class changes {
 public:
  explicit changes(reach& functions) : functions_(functions) {}

  // Reads the function, its lambdas and whatever they give references to, each once.
  void read(const FunctionDecl* function);

  // Of a variable or a MaterializeTemporaryExpr. The step of a loop's counter is no change.
  bool may_change(const void* object) const { return changed_.contains(object); }
  bool is_counter(const VarDecl* variable) const { return counters_.contains(variable); }

  long long work() const { return work_; }

 private:
  // How an object is used: read, changed, or bound to a reference.
  struct use {
    bool changes = false;
    const void* reference = nullptr;
  };
  using pending_uses = SmallVector<std::pair<const Stmt*, use>, 32>;

  void read_statement(const FunctionDecl* function, const Stmt* statement, use how, pending_uses& pending);
  void read_variable(const VarDecl* variable, pending_uses& pending);
  void read_arguments(const FunctionDecl* callee, ArrayRef<const Expr*> arguments, pending_uses& pending);
  use use_by(const FunctionDecl* callee, const void* reference);
  void note(const void* object, use how);

  reach& functions_;
  long long work_ = 0;
  llvm::DenseSet<const FunctionDecl*> seen_;
  SmallVector<const FunctionDecl*> unread_;
  llvm::DenseSet<const void*> changed_, counters_;
  llvm::DenseMap<const void*, SmallVector<const void*, 2>> bound_to_;
};

}  // namespace mathdx::plugin
