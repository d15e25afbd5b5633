// What each function can reach through its calls, so that those which matter to no check are never analysed.
#pragma once

#include "model/call_graph.hpp"

namespace mathdx::plugin {

// The bodies of a functor's call operators: a generic one has as many as were instantiated.
SmallVector<const FunctionDecl*, 2> call_operators(const CXXRecordDecl* functor);

class reach {
 public:
  struct findings {
    bool library = false;  // a labelled call
    bool effects = false;  // that, or a barrier, or a call that cannot be seen into
    bool indices = false;  // threadIdx or blockIdx
    bool wgmma = false;    // in the library's code too

    void add(const findings& more);
  };

  explicit reach(call_graph& calls) : calls_(calls) {}

  findings of(const FunctionDecl* function);

  // Whether it is one of the headers' own functions, whose labels stand for their bodies.
  bool is_library(const FunctionDecl* function);

  // The label under which a call of the function is an operation. Empty if it has none.
  StringRef label(const FunctionDecl* function);

  // One call for each cycle among the user's functions that `root` reaches. Constexpr ones may never run, and those
  // that hold registers have a warning of their own.
  std::vector<const Stmt*> recursive_calls(const FunctionDecl* root);

  long long work() const { return work_; }

 private:
  findings summarise(const routine& body);

  call_graph& calls_;
  long long work_ = 0;
  llvm::DenseMap<const FunctionDecl*, findings> found_;
  llvm::DenseMap<const FunctionDecl*, bool> in_library_;
  llvm::DenseMap<const FunctionDecl*, StringRef> labels_;
};

}  // namespace mathdx::plugin
