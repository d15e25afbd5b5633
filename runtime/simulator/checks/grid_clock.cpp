// Builds, searches and joins the trees.
#include "checks/grid_clock.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace sim {

struct grid_clock::node {
  static constexpr u32 digit_bits = 2;
  using agent_time = std::pair<u32, u32>;

  u32 height = 0;
  std::array<link, 1 << digit_bits> children;
  std::vector<agent_time> times;  // of a leaf, in the order of the agents

  u32 digit_of(u64 cluster) const { return (cluster >> ((height - 1) * digit_bits)) % children.size(); }
  bool operator==(const node&) const = default;
};

grid_clock::grid_clock(u64 cluster, u64 clusters, std::span<const u32> times) {
  node leaf;
  for (u32 agent = 0; agent < times.size(); ++agent) {
    if (times[agent] != 0) leaf.times.emplace_back(agent, times[agent]);
  }
  root_ = std::make_shared<node>(std::move(leaf));
  for (u64 rest = clusters - 1; rest != 0; rest >>= node::digit_bits) {
    auto parent = std::make_shared<node>();
    parent->height = root_->height + 1;
    parent->children[parent->digit_of(cluster)] = std::move(root_);
    root_ = std::move(parent);
  }
}

u32 grid_clock::find(u64 cluster, u32 agent) const {
  const node* at = root_.get();
  while (at != nullptr && at->height != 0) at = at->children[at->digit_of(cluster)].get();
  if (at == nullptr) return 0;
  const auto found = std::ranges::lower_bound(at->times, agent, {}, &node::agent_time::first);
  return found != at->times.end() && found->first == agent ? found->second : 0;
}

grid_clock::link grid_clock::joined(const link& a, const link& b) {
  if (!a) return b;
  if (!b || a == b) return a;
  node both;
  both.height = a->height;
  for (u32 digit = 0; digit < both.children.size(); ++digit)
    both.children[digit] = joined(a->children[digit], b->children[digit]);
  both.times.resize(a->times.size() + b->times.size());
  std::ranges::merge(a->times, b->times, both.times.begin());
  // Of an agent's two times the later comes last.
  const auto kept =
      std::unique(both.times.rbegin(), both.times.rend(), [](auto x, auto y) { return x.first == y.first; });
  both.times.erase(both.times.begin(), kept.base());
  // Equal trees settle on one copy, so that their next join ends at once.
  if (both == *a) return both == *b ? std::min(a, b) : a;
  return both == *b ? b : std::make_shared<node>(std::move(both));
}

}  // namespace sim
