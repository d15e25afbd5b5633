// [mathdx-producer-thread]: a queue's producer runs the kernel too, in 128 threads that follow those that compute.
#include "checks/checks.hpp"
#include "model/calls.hpp"
#include "model/thread_indexing.hpp"

namespace mathdx::plugin {
namespace {

class producer_paths {
 public:
  producer_paths(reporter& report, const kernel& checked)
      : report_(report), kernel_(checked), threads_(checked.widest_product->block_threads()), values_(checked, {}) {
    for (int guess = 0; guess < trial::count; ++guess) trials_.emplace_back(checked, trial{guess});
    entered_.insert(checked.callees_first.back());
  }

  // Callers come first.
  void follow(const invocation& body) {
    if (!entered_.contains(&body) || kernel_.is_in_system_header(body.function->getBody())) return;
    llvm::DenseSet<const CFGBlock*> reached{body.order.front()};
    for (const CFGBlock* block : body.order) {
      ++kernel_.work;
      if (!reached.contains(block)) continue;
      judge_indices(body, block);
      for (const event* call : body[block].events) {
        if (call->is("helper")) entered_.insert_range(call->runs);
        if (call->is({"queue.push", "queue.store"}) && call->needs_producer()) judge_push(*call);
      }
      for (const branch& taken : body[block].branches) {
        if (is_taken(block, taken.guard)) reached.insert(taken.to);
      }
    }
  }

 private:
  // By the producer's first thread. A condition that cannot be followed may be there to keep it out.
  bool is_taken(const CFGBlock* from, const term* guard) {
    if (guard == nullptr) return true;
    if (!values_.differs_by_lane(guard))
      return is_loop(from->getTerminatorStmt()) || trials_.back().at(guard, 0) != thread_values::unknown;
    const long long value = values_.at(guard, threads_);
    return value != 0 && value != thread_values::unknown;
  }

  void judge_indices(const invocation& body, const CFGBlock* block) {
    for (const thread_element& one : body[block].thread_elements) {
      if (fits_only_first_threads(one, threads_, values_) && is_accessed(one.written, body))
        refuse(body, one.written->getIdx(), formatv("this index is beyond the array's {0} elements", one.extent));
    }
    for (const counted_loop& loop : body.thread_loops) {
      if (loop.statement != block->getTerminatorStmt() || loop.end == nullptr) continue;
      const long long end = values_.at(loop.end, threads_);
      if (end != thread_values::unknown && end <= values_.at(loop.first, threads_)) continue;
      if (skips_first_step(loop, threads_, trials_))
        refuse(body, loop.statement->getInc(), "this loop repeats the indices of the others");
    }
  }

  void judge_push(const event& call) {
    for (const argument& index : call.arguments) {
      const auto differs = [&](thread_values& tried) {
        const long long first = tried.at(index.value, 0), own = tried.at(index.value, threads_);
        return first != own && first != thread_values::unknown && own != thread_values::unknown;
      };
      if (!values_.differs_by_lane(index.value) || !llvm::all_of(trials_, differs)) continue;
      return report_.error_unless_silenced(
          kernel_.finding_at(call.owner, index.written, "producer-thread",
                             formatv("only the producer's 'push' moves the tile, and its threads, from {0} on, have "
                                     "another value here; give every "
                                     "thread the same",
                                     threads_)));
    }
  }

  void refuse(const invocation& body, const Stmt* at, const std::string& problem) {
    if (!reported_.insert(at).second) return;
    report_.error_unless_silenced(kernel_.finding_at(
        &body, at, "producer-thread",
        formatv("the 128 threads of a queue's producer run this code too, and in them {0}; put it under "
                "`if (threadIdx.x < {1})`",
                problem, threads_)));
  }

  reporter& report_;
  const kernel& kernel_;
  int threads_;  // that compute
  thread_values values_;
  std::deque<thread_values> trials_;
  llvm::DenseSet<const invocation*> entered_;
  llvm::DenseSet<const Stmt*> reported_;
};

}  // namespace

void check_producer_thread(reporter& report, const kernel& checked) {
  if (!checked.has_producer() || checked.widest_product->launch_threads == checked.widest_product->block_threads())
    return;
  producer_paths paths(report, checked);
  for (const invocation* body : llvm::reverse(checked.callees_first)) paths.follow(*body);
}

}  // namespace mathdx::plugin
