// A kernel as the checks see it: the operations in each block of Clang's CFG, for itself and for its helpers.
#pragma once

#include <clang/Analysis/AnalysisDeclContext.h>
#include <clang/Analysis/CFG.h>

#include <deque>

#include "base/reporter.hpp"
#include "model/operations.hpp"
#include "model/terms.hpp"

namespace mathdx::plugin {

struct invocation;

inline bool is_loop(const Stmt* statement) {
  return isa_and_nonnull<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(statement);
}

struct argument {
  const Expr* written = nullptr;
  const term* value = nullptr;
  const term* address = nullptr;  // null unless it is an lvalue
  StringRef kind{};               // of its type

  // Accumulators are told apart by their addresses, and a slice by that of the whole.
  const term* registers() const { return value->is(term_kind::part) ? value : address; }
  bool is_registers() const { return kind == "accumulator" || kind == "fragment"; }
  bool is_held_by_threads() const {
    return is_registers() || llvm::is_contained({"vector", "queue", "turns", "factors"}, kind);
  }
  bool is_memory() const;
};

// One call, of the library or of anything else that matters to a check.
struct event {
  operation does;
  const Stmt* at = nullptr;
  const FunctionDecl* callee = nullptr;
  const invocation* owner = nullptr;
  const product_facts* product = nullptr;
  argument object{};
  SmallVector<argument, 0> arguments{};
  SmallVector<const invocation*, 1> runs{};  // a helper, or the functors that the library is given
  std::size_t index = 0;                     // in the order of reading
  unsigned first_term = 0;                   // those with lower ids were made before it
  const VarDecl* variable = nullptr;         // that a `bind` declares
  bool stays_a_call = false;                 // in the PTX
  bool issues_wgmma = false;
  bool is_of_device_function = false;  // its product is declared by the attribute of one

  bool is(StringRef label) const { return does.label == label; }
  bool is(std::initializer_list<StringRef> labels) const { return llvm::is_contained(labels, does.label); }
  bool is_combining_store() const {
    return (is("accumulator.store") && arguments.size() > 1) || (is("vector.store") && arguments.size() > 2);
  }
  bool is_execute() const { return is({"product.execute", "product.execute_async"}); }
  // A solver's or an FFT's, which has its group's barrier before it touches its arguments, and after.
  bool is_between_barriers() const {
    return is({"product.factor", "product.transform", "factors.apply", "factors.store"});
  }
  // What it writes, if anything.
  const argument* solver_output() const {
    return arguments.empty()     ? nullptr
           : is("factors.apply") ? &arguments.back()
           : is("factors.store") ? &arguments.front()
                                 : nullptr;
  }
  bool works_in_shared_memory() const {
    return is({"product.factor", "product.transform"}) && product != nullptr && product->works_in_shared_memory;
  }
  bool is_pipeline() const { return is({"product.for_each_tile", "product.get_tile"}); }
  bool is_queue() const { return is({"product.queue_a", "product.queue_b", "product.open"}); }
  // It changes a queue, whose producer must make the call too.
  bool needs_producer() const { return changes_queue() && product != nullptr && product->has_producer; }
  bool shares_tiles_in_cluster() const {
    return changes_queue() && product != nullptr && product->is_queue && product->cluster > 1;
  }
  bool changes_queue() const { return is({"product.open", "queue.push", "queue.pop", "queue.store"}); }
  bool is_reduction() const { return does.label.starts_with("accumulator.reduce"); }
  bool takes_tile_in_cluster() const { return is("product.get_tile") && product->cluster > 1; }
  bool waits_for_cluster() const;
  bool takes_reserved_memory() const { return is("product.shared") && arguments.empty(); }

  SmallVector<const argument*, 3> inputs_in_memory() const;  // of an execute: A and B, unless they are in registers

  std::string name() const;     // as it is called
  StringRef tile_name() const;  // in the epilogue of a for_each_tile; empty if it has none
  SourceLocation location() const;
};

struct branch {
  const CFGBlock* to;
  const term* guard = nullptr;  // a thread that takes the branch has this true, now or in a loop's first round
  const Expr* condition = nullptr;
};

// An element of an array variable, at an index that depends on threadIdx.
struct thread_element {
  const ArraySubscriptExpr* written;
  const term* index;
  long long extent;
};

struct basic_block {
  bool is_reached = false;
  unsigned order = 0;       // a branch to an earlier block, or to its own, closes a loop
  unsigned first_term = 0;  // symbols from here on differ between the rounds of a loop that starts here
  SmallVector<const event*, 0> events{};
  SmallVector<branch, 2> branches{};
  std::vector<thread_element> thread_elements{};  // only in a ping_pong epilogue, or with a queue's producer

  // Where a loop starts. What depends on run-time values is taken to happen, since the loop is written for it.
  const CFGBlock* loop_body = nullptr;
  bool is_entered = false;
  bool repeats = false;
};

// The whole condition of an `if`, a `?:` or a loop.
struct thread_test {
  const Stmt* statement;
  const Expr* condition;
  const term* value;
};

struct counted_loop {
  const ForStmt* statement;
  const term* first;
  const term* step;  // that is added
  const term* end;   // which the counter stays below; null if the test has another form
};

// A function with known arguments. Calls with equal ones share it, and so share each check's summary of it.
struct invocation {
  const FunctionDecl* function = nullptr;
  AnalysisDeclContext* code = nullptr;
  const event* caller = nullptr;    // the first
  const event* epilogue = nullptr;  // the for_each_tile in whose epilogue it runs
  unsigned first_term = 0;          // symbols from here on differ between its calls
  const term* result = nullptr;
  bool is_complete = false;  // false while it is being read, and if it jumps into a loop

  std::vector<basic_block> blocks{};     // by the CFG's ids
  std::vector<const CFGBlock*> order{};  // those that are reached
  std::vector<const event*> events{};
  std::vector<thread_test> thread_tests{};
  std::vector<counted_loop> thread_loops{};

  bool is_ping_pong() const { return epilogue != nullptr && epilogue->product->ping_pong; }
  int groups() const { return is_ping_pong() ? 2 : 1; }

  const basic_block& operator[](const CFGBlock* block) const { return blocks[block->getBlockID()]; }
  basic_block& operator[](const CFGBlock* block) { return blocks[block->getBlockID()]; }
};

// Or a __device__ function that no kernel of the file calls.
struct kernel {
  const FunctionDecl* function;
  terms values;
  std::vector<const product_facts*> own_products{};  // of its attributes
  std::vector<const term*> parameters{};             // their addresses
  std::vector<const term*> arguments{};              // their values
  std::deque<event> events{};                        // in the order of reading
  std::deque<invocation> invocations{};
  std::vector<const invocation*> callees_first{};  // so the kernel's own is last

  // With the largest block. Null if it uses none.
  const product_facts* widest_product = nullptr;
  bool has_exact_block = false;
  xyz<bool> reads_thread_index{false, false, false};
  xyz<bool> reads_block_index{false, false, false};
  std::vector<const Stmt*> recursive_calls{};  // one for each cycle, and only if it uses WGMMA

  // The steps that reading and checking it have taken.
  mutable long long work = 0;

  bool is_global() const { return function->hasAttr<CUDAGlobalAttr>(); }
  bool has_ping_pong() const {
    return llvm::any_of(own_products, [](const product_facts* own) { return own->ping_pong; });
  }
  bool has_producer() const {  // of a queue
    return llvm::any_of(own_products, [](const product_facts* own) { return own->has_producer; });
  }
  bool owns(const product_facts* product) const { return llvm::is_contained(own_products, product); }

  // A finding at a statement of `owner`. From a system header, it moves out to the nearest call that is not in one.
  finding finding_at(const invocation* owner, const Stmt* at, std::string tag, std::string message,
                     std::vector<note> notes = {}) const;
  finding finding_at(const event& call, std::string tag, std::string message, std::vector<note> notes = {}) const {
    return finding_at(call.owner, call.at, std::move(tag), std::move(message), std::move(notes));
  }

  bool is_in_global_memory(const term* address) const;
  bool is_in_system_header(const Stmt* statement) const;

  // The source text, or `otherwise` if that is long or hidden by a macro.
  std::string spelling(const Expr* expression, StringRef otherwise) const;
  std::string quoted(const Expr* expression, StringRef otherwise) const;  // the text, but not `otherwise`
  // What has `sync` and `thread_rank` in the epilogue of a for_each_tile: its product, or with forms its tile.
  std::string group_in(const event& loop) const;
};

}  // namespace mathdx::plugin
