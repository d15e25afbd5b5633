// Which threads, or blocks, can arrive at each call. One that is left out surely does not.
#include "model/arrivals.hpp"

#include <clang/Analysis/FlowSensitive/DataflowWorklist.h>

namespace mathdx::plugin {
namespace {

// Further ways into one invocation, by yet other lanes, go unchecked.
constexpr std::size_t most_routes = 8;

bool has_guard(const invocation& body, llvm::function_ref<bool(const term*)> accepts) {
  return llvm::any_of(body.order, [&](const CFGBlock* block) {
    return llvm::any_of(body[block].branches,
                        [&](const branch& taken) { return taken.guard != nullptr && accepts(taken.guard); });
  });
}

}  // namespace

bool branches_on(const kernel& checked, unsigned any_of, unsigned all_of) {
  return llvm::any_of(checked.callees_first, [&](const invocation* body) {
    return has_guard(*body, [&](const term* guard) {
      return (guard->depends & any_of) != 0 && (guard->depends & all_of) == all_of;
    });
  });
}

std::optional<split> split_within(const llvm::BitVector& lanes, int first, int end) {
  end = std::min(end, static_cast<int>(lanes.size()));
  if (first >= end) return std::nullopt;
  const split found{lanes.find_first_in(first, end), lanes.find_first_unset_in(first, end)};
  return found.arrives >= 0 && found.stays_away >= 0 ? std::optional(found) : std::nullopt;
}

arrivals::arrivals(const kernel& checked, thread_values& values, bool across_blocks,
                   llvm::function_ref<bool(const event&)> matters)
    : kernel_(checked), values_(values) {
  llvm::DenseMap<const invocation*, SmallVector<const route*, 1>> ways;
  ways[checked.callees_first.back()].push_back(&routes_.emplace_back(llvm::BitVector(values.lanes(), true)));
  const auto enter = [&](const invocation* callee, route way) {
    if (!across_blocks && callee->epilogue == way.call) {
      way.lanes.reset(std::min(callee->groups() * way.call->product->threads, values.lanes()), values.lanes());
    }
    SmallVector<const route*, 1>& known = ways[callee];
    if (known.size() == most_routes || llvm::any_of(known, [&](const route* one) { return one->lanes == way.lanes; }))
      return;
    known.push_back(&routes_.emplace_back(std::move(way)));
  };
  for (const invocation* body : llvm::reverse(checked.callees_first)) {
    const std::vector<llvm::BitVector>& reached = reached_[body] = follow(*body);
    for (const route* way : ways.lookup(body)) {
      for (const CFGBlock* block : body->order) {
        if ((*body)[block].events.empty()) continue;
        llvm::BitVector lanes = way->lanes;
        if (!reached.empty()) lanes &= reached[block->getBlockID()];
        for (const event* call : (*body)[block].events) {
          ++checked.work;
          if (matters(*call)) all_.push_back({call, lanes, block, way});
          for (const invocation* callee : call->runs) enter(callee, {lanes, call, block, way});
        }
      }
    }
  }
}

std::vector<llvm::BitVector> arrivals::follow(const invocation& body) {
  if (!has_guard(body, [&](const term* guard) { return values_.differs_by_lane(guard); })) return {};
  const CFG& graph = *body.code->getCFG();
  std::vector<llvm::BitVector> reached(graph.getNumBlockIDs(), llvm::BitVector(values_.lanes()));
  reached[graph.getEntry().getBlockID()].set();
  ForwardDataflowWorklist pending(graph, *body.code);
  pending.enqueueBlock(&graph.getEntry());
  while (const CFGBlock* block = pending.dequeue()) {
    for (const branch& taken : body[block].branches) {
      ++kernel_.work;
      llvm::BitVector lanes = values_.may_be(taken.guard);
      lanes &= reached[block->getBlockID()];
      llvm::BitVector& known = reached[taken.to->getBlockID()];
      lanes |= known;
      if (lanes == known) continue;
      known = std::move(lanes);
      pending.enqueueBlock(taken.to);
    }
  }
  return reached;
}

const Expr* arrivals::cause(const arrival& at, split parted) const {
  const CFGBlock* last = at.block;
  const event* call = at.call;
  for (const route* way = at.way; call != nullptr; call = way->call, last = way->block, way = way->from) {
    const invocation& body = *call->owner;
    const std::vector<llvm::BitVector>& reached = reached_.find(&body)->second;
    if (reached.empty()) continue;
    // Back along the one lane's way, to where the other was still with it.
    for (const CFGBlock* block = last; !reached[block->getBlockID()].test(parted.stays_away);) {
      ++kernel_.work;
      const auto* from = llvm::find_if(block->preds(), [&](const CFGBlock* one) {
        return one != nullptr && body[one].order < body[block].order && reached[one->getBlockID()].test(parted.arrives);
      });
      if (from == block->pred_end()) return nullptr;
      block = *from;
      if (reached[block->getBlockID()].test(parted.stays_away)) return body[block].branches.front().condition;
    }
  }
  return nullptr;
}

const event& arrivals::shown(const arrival& at) const {
  const event* call = at.call;
  for (const route* way = at.way; call != nullptr; call = way->call, way = way->from) {
    if (!kernel_.is_in_system_header(call->at)) return *call;
  }
  return *at.call;
}

}  // namespace mathdx::plugin
