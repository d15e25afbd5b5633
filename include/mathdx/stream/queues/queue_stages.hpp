// What every kind of queue has: its stages, and the places of the oldest tile and the next.
#pragma once

#include <mathdx/abi/queue_plan.hpp>
#include <mathdx/stream/role_copies.hpp>
#include <mathdx/stream/stages.hpp>

namespace mathdx::detail {

// `Slot` has the queue's `plan`, and the group of `threads` that read it.
template <class Slot>
class MATHDX_KIND("queue") queue_stages {
 public:
  queue_stages(const queue_stages&) = delete;
  queue_stages& operator=(const queue_stages&) = delete;

  // Tiles pushed and not yet popped.
  MATHDX_DEVICE int size() const { return size_; }

 protected:
  static constexpr stage_format own = Slot::plan.stage;
  static constexpr int depth = Slot::plan.memory.stages;
  static constexpr bool has_producer = Slot::plan.has_producer;
  static constexpr bool is_read_only = Slot::plan.is_read_only;
  using threads = typename Slot::threads;
  using stage = decltype(tile_at<own.kind, own.layout>(nullptr));

  MATHDX_DEVICE queue_stages() {
    constexpr auto from_end = static_cast<unsigned>(Slot::plan.memory.from_end);
    constexpr int alignment = Slot::plan.alignment;
    base_ = aligned_up(placed_memory(from_end), alignment);
    threads::require_threads();
  }
  ~queue_stages() = default;

  static MATHDX_DEVICE bool is_producer() { return has_producer && !threads::member(); }

  MATHDX_DEVICE stage stage_at(ring_cursor place) const {
    constexpr unsigned offset = own.offset;
    return tile_at<own.kind, own.layout>(
        base_ + (place.stage * stage_bytes + group_ * (stage_bytes / threads::count) + offset));
  }
  MATHDX_DEVICE char* control() const {
    constexpr int siblings = Slot::plan.siblings, nth = Slot::plan.nth;
    return base_ + (depth * stage_bytes + (siblings * group_ + nth) * queue_barrier_bytes(depth));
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
    for (int i = 0; i < depth; ++i) edges_[i] = i == size_ ? edge : edges_[i];
    require(size_++ != depth);
    const ring_cursor taken = next_;
    next_.advance(depth);
    return taken;
  }
  MATHDX_DEVICE ring_cursor next_place() const { return next_; }
  MATHDX_DEVICE ring_cursor place_of_tile(int ahead) const {
    require(static_cast<unsigned>(ahead) < static_cast<unsigned>(size_));
    const bool wraps = ahead != 0 && oldest_.stage + ahead >= depth;
    return {oldest_.stage + ahead - (wraps ? depth : 0), oldest_.parity ^ (wraps ? 1 : 0)};
  }
  MATHDX_DEVICE void drop_oldest() {
    require(size_-- != 0);
    oldest_.advance(depth);
    MATHDX_UNROLL
    for (int i = 1; i < depth; ++i) edges_[i - 1] = edges_[i];
  }

 private:
  static constexpr auto stage_bytes = static_cast<unsigned>(Slot::plan.memory.needs.stage_bytes);

  // A producer makes the same calls, so it counts for all.
  static MATHDX_DEVICE void require(bool holds) {
    if (!holds && has_producer == is_producer()) ptx::trap_queue_misused();
  }

  char* base_;
  unsigned group_ = threads::count == 1 ? 0 : from_first_lane(threads::slice());
  ring_cursor oldest_, next_;
  int size_ = 0;
  bool was_read_ = false;
  tile_edge edges_[depth]{};
};

}  // namespace mathdx::detail
