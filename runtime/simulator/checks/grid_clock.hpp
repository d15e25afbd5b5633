// What is known of the work of any cluster of a grid.
#pragma once

#include <memory>
#include <span>

#include "support/basics.hpp"

namespace sim {

// A tree over the clusters' indices whose nodes never change. Equal nodes are one, and a join visits only those that
// differ, so a million blocks can each learn of all that ran before.
class grid_clock {
 public:
  grid_clock() = default;
  // Knows of one among `clusters`, whose agents have these times.
  grid_clock(u64 cluster, u64 clusters, std::span<const u32> times);

  u32 time_of(u64 cluster, u32 agent) const { return root_ ? find(cluster, agent) : 0; }
  void join(const grid_clock& other) {
    if (other.root_ && other.root_ != root_) root_ = joined(root_, other.root_);
  }
  bool operator==(const grid_clock&) const = default;

 private:
  struct node;
  using link = std::shared_ptr<const node>;

  static link only_copy_of(node made);
  u32 find(u64 cluster, u32 agent) const;
  static link joined(const link& a, const link& b);

  link root_;
};

// What fences, and the atomics and flags after them, pass from one cluster to another.
struct grid_knowledge {
  grid_clock released;
  grid_clock fenced;  // the part that has since passed a proxy fence

  void join(const grid_knowledge& other) {
    released.join(other.released);
    fenced.join(other.fenced);
  }
  bool operator==(const grid_knowledge&) const = default;
};

}  // namespace sim
