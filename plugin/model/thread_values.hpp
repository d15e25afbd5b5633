// Works out a condition for each thread of a block, to tell whether the threads of one group agree on it.
#pragma once

#include <mathdx/core/values.hpp>

#include "base/clang.hpp"

namespace mathdx::plugin {

// Whatever is unknown here, such as a parameter, is taken to be the same in all threads and tried at a few values.
// So `(blockIdx.x * blockDim.x + threadIdx.x) / 32 < count` is found to split a block, but never a warp.
class thread_values {
 public:
  thread_values(const FunctionDecl* function, xyz<long long> block);

  // Two threads, in one group of `group` consecutive ones, for which the expression can differ.
  std::optional<std::pair<int, int>> disagreement(const Expr* condition, int group);

 private:
  // One value for each thread of each trial.
  using values = std::vector<long long>;

  values generate(llvm::function_ref<long long(int trial, int thread)> value) const;
  values unknown() const;
  values of(const Expr* expression);
  values of_call(const CallExpr* call);
  values of_variable(const ValueDecl* variable);
  values of_load(const Expr* index);

  const ASTContext& context_;
  xyz<long long> block_;
  int threads_;
  std::set<const ValueDecl*> changing_;
  std::map<const ValueDecl*, values> variables_;
};

}  // namespace mathdx::plugin
