// [mathdx-epilogue-thread]: two groups of threads run a ping_pong epilogue in turn, and threadIdx counts through both.
#include "checks/checks.hpp"
#include "model/calls.hpp"
#include "model/passage.hpp"
#include "model/thread_indexing.hpp"

namespace mathdx::plugin {
namespace {

// The groups of which a test singles out threads, while it does so for none of the other.
struct favoured_groups {
  bool first = false, second = false;
};

favoured_groups favoured_by(const thread_test& test, int threads, thread_values& values) {
  const llvm::BitVector passes = values.may_be(test.value, true);
  const llvm::BitVector fails = values.may_be(test.value, false);
  const auto has = [&](const llvm::BitVector& lanes, int group) {
    return lanes.find_first_in(group * threads, (group + 1) * threads) >= 0;
  };
  const auto only = [&](const llvm::BitVector& lanes, int group) {
    return has(lanes, group) && !has(lanes, 1 - group);
  };
  favoured_groups found{only(passes, 0) || only(fails, 0), only(passes, 1) || only(fails, 1)};
  if (!found.first || !found.second) return found;
  // It tells the groups apart, which is a mistake only if that leaves the second without work.
  const auto* choice = dyn_cast<IfStmt>(test.statement);
  if (isa<ConditionalOperator>(test.statement) || (choice != nullptr && choice->getElse() != nullptr)) return found;
  const Stmt* then = choice != nullptr ? choice->getThen() : nullptr;
  if (const auto* block = dyn_cast_or_null<CompoundStmt>(then)) then = block->body_back();
  found.second = only(passes, 1) != isa_and_nonnull<ReturnStmt>(then);
  return found;
}

// For each invocation, the first element of each array that the second group surely takes from beyond its end.
llvm::DenseMap<const invocation*, SmallVector<const thread_element*, 1>> overruns_in(const kernel& checked,
                                                                                     thread_values& values) {
  llvm::DenseMap<const invocation*, SmallVector<const thread_element*, 1>> found;
  llvm::DenseSet<const invocation*> unguarded;
  for (const invocation* body : llvm::reverse(checked.callees_first)) {
    if (!body->is_ping_pong() || !checked.owns(body->epilogue->product)) continue;
    if (body->caller != body->epilogue && !unguarded.contains(body)) continue;
    llvm::DenseSet<const ValueDecl*> arrays;
    passage since_entry;
    for (const CFGBlock* block : body->order) {
      ++checked.work;
      since_entry.enter(*body, block);
      since_entry.leave(*body, block);
      if (!since_entry.is_certain()) continue;
      for (const event* call : (*body)[block].events) {
        if (call->is("helper")) unguarded.insert_range(call->runs);
      }
      for (const thread_element& one : (*body)[block].thread_elements) {
        if (fits_only_first_threads(one, body->epilogue->product->threads, values) && is_accessed(one.written, *body) &&
            arrays.insert(named_variable(one.written->getBase()->IgnoreImpCasts())).second)
          found[body].push_back(&one);
      }
    }
  }
  return found;
}

}  // namespace

void check_epilogue_thread(reporter& report, const kernel& checked) {
  if (!checked.has_ping_pong()) return;
  thread_values values(checked, {});
  std::deque<thread_values> trials;
  for (int guess = 0; guess < trial::count; ++guess) trials.emplace_back(checked, trial{guess});

  const auto overruns = overruns_in(checked, values);

  struct tests_of_epilogue {
    favoured_groups groups;
    std::vector<finding> findings;
  };
  llvm::MapVector<const event*, tests_of_epilogue> epilogues;
  for (const invocation* body : checked.callees_first) {
    if (!body->is_ping_pong() || !checked.owns(body->epilogue->product)) continue;
    // A system header's collectives are refused for their barriers, and may know the block's size.
    if (checked.is_in_system_header(body->function->getBody()) && !checked.is_in_system_header(body->epilogue->at))
      continue;
    const int threads = body->epilogue->product->threads;
    const auto describe = [&](const Stmt* at, StringRef problem) {
      return checked.finding_at(
          body, at, "epilogue-thread",
          formatv("two groups of {0} threads run {3} in turn, and {1}; use {2}.thread_rank() in place of threadIdx.x",
                  threads, problem, checked.group_in(*body->epilogue),
                  body->epilogue->product->has_forms ? "the epilogue of some forms" : "a ping_pong epilogue"),
          {{body->epilogue->location(), "the epilogue is passed here"}});
    };
    for (const thread_element* element : overruns.lookup(body)) {
      report.error_unless_silenced(
          describe(element->written->getIdx(),
                   formatv("in the second this index is beyond the array's {0} elements", element->extent).str()));
    }
    llvm::DenseSet<const Stmt*> reported;
    for (const counted_loop& loop : body->thread_loops) {
      if (!skips_first_step(loop, threads, trials)) continue;
      reported.insert(loop.statement);
      const auto* counter = cast<VarDecl>(cast<DeclStmt>(loop.statement->getInit())->getSingleDecl());
      report.error_unless_silenced(describe(counter->getInit(), "in the second this loop skips its first indices"));
    }
    for (const thread_test& test : body->thread_tests) {
      const favoured_groups own = favoured_by(test, threads, values);
      if (reported.contains(test.statement)) continue;
      tests_of_epilogue& all = epilogues[body->epilogue];
      all.groups = {all.groups.first || own.first, all.groups.second || own.second};
      if (own.first != own.second)
        all.findings.push_back(describe(test.condition, "this test singles out threads of only one"));
    }
  }
  // An epilogue that has tests for each group knows of both.
  for (const auto& [loop, all] : epilogues) {
    if (all.groups.first && all.groups.second) continue;
    for (const finding& found : all.findings) report.error_unless_silenced(found);
  }
}

}  // namespace mathdx::plugin
