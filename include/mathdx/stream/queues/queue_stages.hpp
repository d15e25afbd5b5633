// What every kind of queue has: its stages, and the places of the oldest tile and the next.
#pragma once

#include <mathdx/abi/queue_plan.hpp>
#include <mathdx/stream/role_copies.hpp>
#include <mathdx/stream/stages.hpp>

namespace mathdx::detail {

struct queue_memory {
  char *stages, *control;

  template <class Slot>
  static MATHDX_DEVICE queue_memory of() {
    constexpr queue_plan plan = Slot::plan;
    if constexpr (plan.memory.needs.is_pooled) {
      constexpr auto all = static_cast<int>(plan.pool.from_end);
      constexpr auto to_stages = static_cast<int>(plan.pool.stages), to_control = static_cast<int>(plan.pool.fixed);
      char* const end = placed_memory(all) + all;
      char* const top = end - shared_address(end) % pool_alignment;
      return {top - to_stages, top - to_control};
    } else {
      constexpr auto from_end = static_cast<unsigned>(plan.memory.from_end);
      constexpr auto bytes = static_cast<unsigned>(plan.memory.stages * plan.memory.needs.stage_bytes);
      constexpr unsigned alignment = plan.alignment;
      char* const stages = aligned_up(placed_memory(from_end), alignment);
      return {stages, stages + bytes};
    }
  }
};

// How many tiles have passed one end of a queue, within two laps. A loop with many queues has few registers for them.
template <unsigned Depth>
class tile_count {
 public:
  MATHDX_DEVICE tile_count operator+(unsigned more) const {
    tile_count sum;
    sum.count_ = count_ + more - (!wraps_alone && count_ + more >= 2 * Depth ? 2 * Depth : 0);
    return sum;
  }
  MATHDX_DEVICE int operator-(tile_count earlier) const {
    return static_cast<int>(count_ - earlier.count_ + (!wraps_alone && count_ < earlier.count_ ? 2 * Depth : 0));
  }
  MATHDX_DEVICE ring_cursor place() const {
    if constexpr (wraps_alone) return {count_ % Depth, count_ / Depth % 2};
    return {count_ - (count_ >= Depth ? Depth : 0), count_ >= Depth ? 1U : 0U};
  }

 private:
  static constexpr bool wraps_alone = (Depth & (Depth - 1)) == 0;

  unsigned count_ = 0;
};

// A barrier of all that fill or read the queue, in all blocks.
template <class Slot>
MATHDX_DEVICE void meet_at_queue() {
  if constexpr (Slot::plan.has_producer) {
    constexpr int all = Slot::plan.block.launch_threads;
    ptx::barrier_sync(0, all);
  } else {
    Slot::threads::sync();
  }
  if constexpr (Slot::plan.cluster > 1) {
    ptx::cluster_arrive();
    ptx::cluster_wait();
  }
}

// `Slot` has the queue's `plan`, and the group of `threads` that read it.
template <class Slot>
class MATHDX_KIND("queue") queue_stages {
 public:
  queue_stages(const queue_stages&) = delete;
  queue_stages& operator=(const queue_stages&) = delete;

  // Tiles pushed and not yet popped.
  MATHDX_DEVICE int size() const { return next_ - oldest_; }

 protected:
  static constexpr stage_format own = Slot::plan.stage;
  static constexpr int depth = Slot::plan.memory.stages;
  static constexpr bool has_producer = Slot::plan.has_producer;
  static constexpr bool is_read_only = Slot::plan.is_read_only;
  using threads = typename Slot::threads;
  using stage = decltype(tile_at<own.kind, own.layout>(nullptr));

  MATHDX_DEVICE queue_stages() : memory_(queue_memory::of<Slot>()) { threads::require_threads(); }
  ~queue_stages() = default;

  static MATHDX_DEVICE bool is_producer() { return has_producer && !threads::member(); }

  MATHDX_DEVICE stage stage_at(ring_cursor place) const {
    constexpr unsigned offset = own.offset;
    return tile_at<own.kind, own.layout>(
        memory_.stages + (place.stage * stage_bytes + group_ * (stage_bytes / threads::count) + offset));
  }
  MATHDX_DEVICE char* control() const {
    constexpr int siblings = Slot::plan.siblings, nth = Slot::plan.nth;
    return memory_.control + (siblings * group_ + nth) * queue_barrier_bytes(depth);
  }

  // The tile `ahead` places behind the oldest, with its edge.
  MATHDX_DEVICE auto tile_for_reader(int ahead) {
    tile_edge edge = edges_[0];
    MATHDX_UNROLL
    for (int i = 1; i < depth; ++i) edge = i == ahead ? edges_[i] : edge;
    const stage tile = stage_at(place_of_tile(ahead));
    set_edge(tile, edge);
    if constexpr (is_read_only) {
      return queued_tensor(tile, was_read_);
    } else {
      return tile;
    }
  }
  // Whether a thread's own loads may have read some tile, unlike WGMMA.
  MATHDX_DEVICE bool may_have_read() const { return !is_read_only || was_read_; }

  MATHDX_DEVICE ring_cursor take_next(tile_edge edge) {
    // By constant indices, so that the edges stay in registers, or vanish if nothing asks for them.
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) edges_[i] = i == size() ? edge : edges_[i];
    require(size() != depth);
    const ring_cursor taken = next_.place();
    next_ = next_ + 1;
    return taken;
  }
  MATHDX_DEVICE ring_cursor next_place() const { return next_.place(); }
  MATHDX_DEVICE ring_cursor place_of_tile(int ahead) const {
    require(static_cast<unsigned>(ahead) < static_cast<unsigned>(size()));
    return (oldest_ + ahead).place();
  }
  MATHDX_DEVICE void drop_oldest() {
    require(size() != 0);
    oldest_ = oldest_ + 1;
    MATHDX_UNROLL
    for (int i = 1; i < depth; ++i) edges_[i - 1] = edges_[i];
  }

 private:
  static constexpr auto stage_bytes = static_cast<unsigned>(Slot::plan.memory.needs.stage_bytes);

  // A producer makes the same calls, so it counts for all.
  static MATHDX_DEVICE void require(bool holds) {
    if (!holds && has_producer == is_producer()) ptx::trap_queue_misused();
  }

  queue_memory memory_;
  unsigned group_ = threads::count == 1 ? 0 : from_first_lane(threads::slice());
  tile_count<depth> oldest_, next_;
  bool was_read_ = false;
  tile_edge edges_[depth]{};
};

}  // namespace mathdx::detail
