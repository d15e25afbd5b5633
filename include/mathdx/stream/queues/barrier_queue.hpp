// A queue that all threads fill, and whose `front` is their barrier.
#pragma once

#include <mathdx/stream/queues/queue_stages.hpp>
#include <mathdx/tile/copy.hpp>

namespace mathdx::detail {

template <class Slot>
class barrier_queue : public queue_stages<Slot> {
 public:
  MATHDX_DEVICE barrier_queue() {}  // NOLINT(modernize-use-equals-default): nvcc ignores a defaulted one's qualifiers
  MATHDX_DEVICE ~barrier_queue() { meet(); }

  MATHDX_OPERATION("queue.front")
  MATHDX_DEVICE auto front() {
    meet();
    return this->tile_for_reader(0);
  }
  MATHDX_OPERATION("queue.at")
  MATHDX_DEVICE auto at(int ahead) {
    meet();
    return this->tile_for_reader(ahead);
  }
  MATHDX_OPERATION("queue.pop")
  MATHDX_DEVICE void pop() {
    this->drop_oldest();
    ++popped_since_barrier_;
  }

 protected:
  // Other threads may still be reading a stage that was popped after the last barrier.
  MATHDX_DEVICE auto free_stage(tile_edge edge) {
    if (this->size() + popped_since_barrier_ >= barrier_queue::depth) meet();
    return this->stage_at(this->take_next(edge));
  }

 private:
  MATHDX_DEVICE void meet() {
    wait_for_copies<typename Slot::threads>();
    popped_since_barrier_ = 0;
  }

  int popped_since_barrier_ = 0;
};

// It has no source, and copies any tensor.
template <class Slot>
class copying_queue : public barrier_queue<Slot> {
 public:
  MATHDX_DEVICE copying_queue() {}  // NOLINT(modernize-use-equals-default): as above

  template <class Tile>
  MATHDX_OPERATION("queue.push")
  MATHDX_DEVICE void push(const Tile& tile) {
    if constexpr (check_copy<Tile, typename copying_queue::stage>())
      copy_by<typename Slot::threads>(tile, this->free_stage(edge_of(tile)));
  }
};

}  // namespace mathdx::detail
