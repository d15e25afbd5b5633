// Builds, searches and joins the trees.
#include "checks/grid_clock.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "checks/hash.hpp"

namespace sim {

struct grid_clock::node {
  static constexpr u32 digit_bits = 2;
  using agent_time = std::pair<u32, u32>;

  u32 height = 0;
  std::array<link, 1 << digit_bits> children;
  std::vector<agent_time> times;  // of a leaf, in the order of the agents

  u32 digit_of(u64 cluster) const { return (cluster >> ((height - 1) * digit_bits)) % children.size(); }
  bool operator==(const node&) const = default;

  struct hash {
    std::size_t operator()(const node& whole) const {
      u64 sum = whole.height;
      for (const link& child : whole.children) sum = mixed(sum, reinterpret_cast<u64>(child.get()));
      for (const auto& [agent, time] : whole.times) sum = mixed(sum, (u64{agent} << 32) | time);
      return sum;
    }
  };
};

grid_clock::link grid_clock::only_copy_of(node made) {
  // Never destroyed, like the spare clusters whose clocks lead here.
  static auto* const all = new std::unordered_map<node, std::weak_ptr<const node>, node::hash>;
  auto& [kept, owners] = *all->try_emplace(std::move(made)).first;
  if (link found = owners.lock()) return found;
  // Its children are let go only once the table is whole again.
  link first(&kept, [](const node* unused) { (void)all->extract(*unused); });
  owners = first;
  return first;
}

grid_clock::grid_clock(u64 cluster, u64 clusters, std::span<const u32> times) {
  node leaf;
  for (u32 agent = 0; agent < times.size(); ++agent) {
    if (times[agent] != 0) leaf.times.emplace_back(agent, times[agent]);
  }
  root_ = only_copy_of(std::move(leaf));
  for (u64 rest = clusters - 1; rest != 0; rest >>= node::digit_bits) {
    node parent;
    parent.height = root_->height + 1;
    parent.children[parent.digit_of(cluster)] = std::move(root_);
    root_ = only_copy_of(std::move(parent));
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
  return both == *a ? a : both == *b ? b : only_copy_of(std::move(both));
}

}  // namespace sim
