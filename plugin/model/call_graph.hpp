// The functions that device code reaches, each as a flat list of what it evaluates. Every body is read once.
#pragma once

#include <deque>

#include "base/clang.hpp"

namespace mathdx::plugin {

struct routine;

struct step {
  const Stmt* statement;  // null for a destructor's call
  const routine* callee;  // what it calls or takes the address of, or null
  bool is_guarded;        // by a branch or an early exit, loops aside
};

struct routine {
  const FunctionDecl* function = nullptr;  // the definition, if there is one
  bool is_library = false;
  // The library's steps are only its calls of itself and of what it was given to call.
  std::vector<step> steps{};
  std::vector<const routine*> callees{};
  unsigned cycle = 0;  // the same number for functions that reach each other, and else 0
};

// Callees come before their callers, except within a cycle.
using routine_list = std::vector<const routine*>;

class call_graph {
 public:
  routine_list reached_from(ArrayRef<const FunctionDecl*> roots);

  // The routines that are not the library's.
  routine_list own_code_of(const FunctionDecl* root);

 private:
  routine& routine_of(const FunctionDecl* function);
  void read(routine& caller);

  std::deque<routine> routines_;
  std::size_t read_ = 0;
  unsigned cycles_ = 0;
  llvm::DenseMap<const Decl*, routine*> by_declaration_;
  llvm::DenseMap<FileID, bool> library_files_;
};

// The label of the library's function that a step calls.
StringRef operation_at(const step& one);

// The object of a member function's call, or null.
const Expr* object_at(const step& one);

// The arguments of a call or a construction, one for each parameter.
ArrayRef<const Expr*> arguments_at(const step& one);

// The steps of those routines that are not the library's.
std::vector<step> own_steps(const routine_list& reached);

}  // namespace mathdx::plugin
