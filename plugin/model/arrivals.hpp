// Which threads, or blocks, can arrive at each call. One that is left out surely does not.
#pragma once

#include "model/thread_values.hpp"

namespace mathdx::plugin {

// One way into an invocation.
struct route {
  llvm::BitVector lanes;
  const event* call = nullptr;      // null for the kernel's own
  const CFGBlock* block = nullptr;  // of that call
  const route* from = nullptr;
};

struct arrival {
  const event* call;
  llvm::BitVector lanes;
  const CFGBlock* block;
  const route* way;
};

// Two lanes of one group, of which only the first can arrive.
struct split {
  int arrives, stays_away;
};

// Among the lanes from `first` up to `end`.
std::optional<split> split_within(const llvm::BitVector& lanes, int first, int end);

class arrivals {
 public:
  // At the calls that `matters` accepts.
  arrivals(const kernel& checked, thread_values& values, bool across_blocks,
           llvm::function_ref<bool(const event&)> matters);

  const std::vector<arrival>& all() const { return all_; }

  // The condition that parts the two lanes on their way, or null.
  const Expr* cause(const arrival& at, split parted) const;

  // The arrival's call, or the one that leads there from outside system headers.
  const event& shown(const arrival& at) const;

 private:
  // By block, for lanes that enter the invocation. Empty if no branch parts any.
  std::vector<llvm::BitVector> follow(const invocation& body);

  const kernel& kernel_;
  thread_values& values_;
  llvm::DenseMap<const invocation*, std::vector<llvm::BitVector>> reached_;
  std::deque<route> routes_;
  std::vector<arrival> all_;
};

// Whether a branch of the kernel depends on one of the first bits, and on all of the second.
bool branches_on(const kernel& checked, unsigned any_of, unsigned all_of = 0);

}  // namespace mathdx::plugin
