// Reads kernels from Clang's CFGs, in time that is proportional to their length and that of their helpers.
#pragma once

#include "model/changes.hpp"
#include "model/kernel.hpp"
#include "model/session.hpp"

namespace mathdx::plugin {

// What the kernels of one file share.
class program {
 public:
  program(session& file, architecture sm);

  // Null if the function reaches nothing of the library's.
  std::unique_ptr<kernel> read(const FunctionDecl* function);

  // Whether it was read as a kernel or as a helper of one.
  bool has_read(const FunctionDecl* function) const { return read_.contains(function); }

  AnalysisDeclContext* code_for(const FunctionDecl* function);
  const product_facts* facts(const CXXRecordDecl* record);

  // The objects that the function's attributes declare.
  SmallVector<const VarDecl*, 2> attributes_of(const FunctionDecl* function) const;

  const session& unit;
  ASTContext& context;
  reach functions;
  changes variables{functions};

 private:
  architecture sm_;
  AnalysisDeclContextManager code_;
  llvm::DenseSet<const FunctionDecl*> read_;
  std::map<const CXXRecordDecl*, product_facts> facts_;
};

// Its parts are in kernel_reader.cpp (control flow), read_expression.cpp and read_call.cpp.
class kernel_reader {
 public:
  kernel_reader(program& file, kernel& made) : file_(file), kernel_(made), terms_(made.values) {}

  void read();

 private:
  // The invocation that is being read.
  struct frame {
    invocation* made;
    const term* self;  // `this`
    const CFGBlock* block = nullptr;
    bool in_loop = false;
    unsigned first_counter = 0;  // of the loop that is about to start
    llvm::DenseMap<const Stmt*, const term*> values{};
    llvm::DenseMap<const ValueDecl*, const term*> addresses{};
    llvm::DenseMap<const ValueDecl*, FieldDecl*> captures{};
    FieldDecl* captured_this = nullptr;
  };
  struct content {
    const term* value = nullptr;
    unsigned epoch = 0;
    bool began_constant = false;
  };

  // Control flow. `arguments` are addresses for references, and values otherwise; null ones are unknown.
  const invocation* invoke(const FunctionDecl* function, const term* self, SmallVector<const term*> arguments,
                           const event* caller, const event* epilogue);
  void read_body();
  void read_block(const CFGBlock* block);
  void read_branches(const CFGBlock* block);
  void read_switch(const CFGBlock* block, const SwitchStmt* cases);
  void read_loop(const CFGBlock* header);

  // Expressions. An lvalue's term is its address.
  void read_statement(const Stmt* statement);
  bool hides_effects(const Expr* expression);
  void declare(const VarDecl* variable, const term* value);
  void bind(const Stmt* at, const Expr* from, const term* address, const VarDecl* variable);
  const term* evaluate(const Expr* expression);
  const term* evaluate_cast(const CastExpr* cast);
  const term* evaluate_unary(const UnaryOperator* unary);
  const term* evaluate_binary(const BinaryOperator* binary);
  const term* evaluate_element(const ArraySubscriptExpr* element);
  const term* advanced(const term* pointer, const term* count, QualType pointee, int sign = 1);
  const term* term_of(const Expr* expression, int depth = 32);
  const term* value_of(const Expr* expression);
  const term* constant_or_unknown(const Expr* expression);
  const term* address_of(const ValueDecl* name);
  const term* field_of(const term* address, const FieldDecl* field);
  const term* new_object(const void* identity, const VarDecl* variable, const term* value);
  const term* load(const term* address, QualType type);
  const term* load_tracked(const term* address);
  void store(const term* address, const term* value);

  // Calls.
  event& add_event(StringRef label, const Stmt* at, const FunctionDecl* callee = nullptr);
  argument argument_of(const Expr* expression);
  const term* read_call(const CallExpr* call);
  const term* read_construction(const CXXConstructExpr* construction);
  void read_destruction(const Stmt* at, QualType type, const term* address);
  const term* call_helper(const Stmt* at, const FunctionDecl* callee, const term* self,
                          ArrayRef<const Expr*> arguments);
  const term* call_library(const CallExpr* call, StringRef label);
  void run_functors(event& call);
  const term* result_of(const event& call);
  const term* read_index(const CallExpr* call);

  program& file_;
  kernel& kernel_;
  terms& terms_;
  frame* frame_ = nullptr;
  int depth_ = 0;
  // What a changing variable holds is known only until control flow joins, or something else may have written it.
  unsigned epoch_ = 1;
  llvm::DenseMap<const term*, content> contents_;
  std::map<std::vector<const void*>, const invocation*> invocations_;
  llvm::DenseSet<const FunctionDecl*> invoked_, active_;
  long long spare_work_ = 20000;  // for reading a function again, with other arguments
};

}  // namespace mathdx::plugin
