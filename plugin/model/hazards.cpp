// One analysis, run in both directions: forwards it carries starts to accesses, and backwards accesses to starts.
#include "model/hazards.hpp"

#include <clang/Analysis/FlowSensitive/DataflowWorklist.h>

namespace mathdx::plugin {
namespace {

// Beyond this many, the oldest are forgotten, which keeps the cost of a step constant.
constexpr std::size_t most_accesses = 16;

using accesses = SmallVector<access, 0>;

void remember(accesses& known, const access& one) {
  llvm::erase_if(known, [&](const access& other) { return other.what == one.what; });
  if (known.size() == most_accesses) known.erase(known.begin());
  known.push_back(one);
}

void keep_older_than(accesses& known, unsigned first_term) {
  llvm::erase_if(known, [&](const access& one) { return one.what->newest_symbol >= first_term; });
}

// What holds on every path to a point.
struct flow_state {
  accesses carried;
  bool nothing_ended = true;

  // Whether that changed it.
  bool meet(const flow_state& other) {
    const std::pair before(carried.size(), nothing_ended);
    llvm::erase_if(carried, [&](const access& one) {
      return llvm::none_of(other.carried, [&](const access& theirs) { return theirs.what == one.what; });
    });
    nothing_ended &= other.nothing_ended;
    return before != std::pair(carried.size(), nothing_ended);
  }
};

// A call's effect on its caller.
struct flow_summary {
  flow_state at_far_end{{}, false};
  accesses exposed{};  // which what the caller carries can meet
};

using effects_by_call = llvm::DenseMap<const event*, effects>;

class flow {
 public:
  flow(const kernel& checked, const effects_by_call& all, std::vector<hazard>& found, bool forwards)
      : kernel_(checked), effects_(all), found_(found), forwards_(forwards) {}

  // The state after each block, in this direction. The invocation's callees must have been run.
  std::vector<std::optional<flow_state>> run(const invocation& body) {
    const CFG& graph = *body.code->getCFG();
    std::vector<std::optional<flow_state>> before(graph.getNumBlockIDs());
    if (forwards_) {
      solve(body, before, ForwardDataflowWorklist(graph, *body.code), &graph.getEntry());
    } else {
      solve(body, before, BackwardDataflowWorklist(graph, *body.code), &graph.getExit());
    }
    flow_summary made;
    for (const CFGBlock* block : body.order) {
      if (auto& state = before[block->getBlockID()]) pass(body[block], *state, &made.exposed);
    }
    if (const auto& last = before[(forwards_ ? graph.getExit() : graph.getEntry()).getBlockID()])
      made.at_far_end = *last;
    keep_older_than(made.at_far_end.carried, body.first_term);
    keep_older_than(made.exposed, body.first_term);
    summaries_[&body] = std::move(made);
    return before;
  }

  // With `exposed`, the state is final and hazards are recorded.
  void pass(const basic_block& block, flow_state& state, accesses* exposed) {
    kernel_.work += static_cast<long long>(block.events.size()) + 1;
    for (std::size_t i = 0; i < block.events.size(); ++i) {
      const event* call = block.events[forwards_ ? i : block.events.size() - 1 - i];
      if (const auto own = effects_.find(call); own != effects_.end()) {
        const effects& does = own->second;
        apply(call, forwards_ ? does.conflicts : does.starts, does.ends_all, forwards_ ? does.starts : does.conflicts,
              state, exposed);
      }
      for (const invocation* callee : call->runs) {
        const flow_summary& inner = summaries_[callee];
        // The library may call a functor any number of times, or never.
        const bool is_certain = call->is("helper");
        apply(call, is_certain || forwards_ ? ArrayRef(inner.exposed) : ArrayRef<access>(),
              !inner.at_far_end.nothing_ended, is_certain ? ArrayRef(inner.at_far_end.carried) : ArrayRef<access>(),
              state, exposed);
      }
    }
  }

 private:
  void solve(const invocation& body, std::vector<std::optional<flow_state>>& before, auto pending,
             const CFGBlock* first) {
    if (!body[first].is_reached) return;
    llvm::DenseMap<const CFGBlock*, SmallVector<const CFGBlock*, 2>> next;
    for (const CFGBlock* block : body.order) {
      for (const branch& taken : body[block].branches)
        next[forwards_ ? block : taken.to].push_back(forwards_ ? taken.to : block);
    }
    before[first->getBlockID()].emplace();
    pending.enqueueBlock(first);
    while (const CFGBlock* block = pending.dequeue()) {
      flow_state after = before[block->getBlockID()].value_or(flow_state{});
      pass(body[block], after, nullptr);
      for (const CFGBlock* to : next[block]) {
        ++kernel_.work;
        flow_state sent = after;
        const basic_block& target = body[forwards_ ? to : block];
        if (target.order <= body[forwards_ ? block : to].order) keep_older_than(sent.carried, target.first_term);
        std::optional<flow_state>& known = before[to->getBlockID()];
        if (known && !known->meet(sent)) continue;
        if (!known) known = std::move(sent);
        pending.enqueueBlock(to);
      }
    }
  }

  void apply(const event* call, ArrayRef<access> meets, bool ends_all, ArrayRef<access> carries, flow_state& state,
             accesses* exposed) {
    for (access one : exposed != nullptr ? meets : ArrayRef<access>()) {
      one.through = call;
      if (state.nothing_ended) remember(*exposed, one);
      for (const access& other : state.carried) {
        if (overlap(one.what, other.what)) found_.push_back(forwards_ ? hazard{other, one} : hazard{one, other});
      }
    }
    if (ends_all) state = {{}, false};
    for (access one : carries) {
      one.through = call;
      remember(state.carried, one);
    }
  }

  const kernel& kernel_;
  const effects_by_call& effects_;
  std::vector<hazard>& found_;
  bool forwards_;
  llvm::DenseMap<const invocation*, flow_summary> summaries_;
};

void find_at_loops(const invocation& body, const std::vector<std::optional<flow_state>>& started,
                   const std::vector<std::optional<flow_state>>& ahead, flow& backwards, std::vector<hazard>& found) {
  for (const CFGBlock* block : body.order) {
    const std::optional<flow_state>& behind = started[block->getBlockID()];
    for (const branch& taken : body[block].branches) {
      const basic_block& header = body[taken.to];
      const bool goes_back = header.order <= body[block].order;
      if (!behind || header.loop_body == nullptr || !(goes_back ? header.repeats : header.is_entered)) continue;
      flow_state round = ahead[header.loop_body->getBlockID()].value_or(flow_state{});
      if (header.loop_body != taken.to) backwards.pass(header, round, nullptr);
      keep_older_than(round.carried, header.first_term);
      for (const access& later : round.carried) {
        for (const access& earlier : behind->carried) {
          if (overlap(earlier.what, later.what)) found.push_back({earlier, later, goes_back});
        }
      }
    }
  }
}

}  // namespace

std::vector<hazard> find_hazards(const kernel& checked, llvm::function_ref<effects(const event&)> effects_of) {
  effects_by_call all;
  bool starts = false;
  bool conflicts = false;
  for (const event& call : checked.events) {
    ++checked.work;
    effects does = effects_of(call);
    for (auto* side : {&does.conflicts, &does.starts}) {
      llvm::erase_if(*side, [](const access& one) { return one.what == nullptr; });
      for (access& one : *side) one.call = &call;
    }
    starts |= !does.starts.empty();
    conflicts |= !does.conflicts.empty();
    if (does.ends_all || !does.starts.empty() || !does.conflicts.empty()) all[&call] = std::move(does);
  }
  if (!starts || !conflicts) return {};

  std::vector<hazard> found;
  flow forwards(checked, all, found, true);
  flow backwards(checked, all, found, false);
  for (const invocation* body : checked.callees_first) {
    const auto started = forwards.run(*body);
    find_at_loops(*body, started, backwards.run(*body), backwards, found);
  }

  const auto place_of = [](const hazard& one) {
    return std::tuple(one.later.through->index, one.is_across_rounds, one.later.call->index,
                      one.later.written->getBeginLoc(), one.earlier.call->index);
  };
  llvm::sort(found, [&](const hazard& x, const hazard& y) { return place_of(x) < place_of(y); });
  llvm::DenseSet<const event*> earlier, later;
  llvm::erase_if(found, [&](const hazard& one) {
    const bool has_new_start = earlier.insert(one.earlier.through).second;
    const bool has_new_access = later.insert(one.later.through).second;
    return !has_new_start || !has_new_access;
  });
  return found;
}

finding hazard::describe(const kernel& checked, std::string tag, std::string message, StringRef earlier_note) const {
  std::vector<note> notes;
  const bool is_in_helper = later.through != later.call;
  if (is_in_helper) notes.push_back({later.written->getExprLoc(), "the call leads here"});
  notes.push_back(
      {earlier.call->location(), (earlier_note + (is_across_rounds ? ", in the loop's previous round" : "")).str()});
  return checked.finding_at(later.through->owner, is_in_helper ? later.through->at : later.written, std::move(tag),
                            std::move(message), std::move(notes));
}

}  // namespace mathdx::plugin
