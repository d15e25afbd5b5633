// A queue with a full and an empty mbarrier for each stage, so that a warp waits only for the tile that it needs.
#pragma once

#include <mathdx/stream/queues/queue_stages.hpp>

namespace mathdx::detail {

// `Fillers` arrive on a stage's full barrier.
template <class Slot, int Fillers, bool ByTma = true>
class signalling_queue : public queue_stages<Slot> {
  using threads = typename Slot::threads;

 public:
  MATHDX_DEVICE signalling_queue() {
    barriers().open(threads::rank_or_beyond(), Fillers, cluster * threads::threads / warp_threads);
    publish_shared_writes();
    meet_at_queue<Slot>();
  }
  MATHDX_DEVICE ~signalling_queue() {
    meet_at_queue<Slot>();
    barriers().close(threads::rank_or_beyond());
    __syncwarp();  // one lane opens all barriers of the next queue
  }

  MATHDX_OPERATION("queue.front")
  MATHDX_DEVICE auto front() {
    wait_for_front();
    // Of a product's own queues, only those that TMA fills promise to have no barrier.
    if constexpr (!ByTma && !signalling_queue::is_read_only) threads::sync();
    return this->tile_for_reader(0);
  }
  MATHDX_OPERATION("queue.at")
  MATHDX_DEVICE auto at(int ahead) {
    wait_for_tile(ahead);
    return this->tile_for_reader(ahead);
  }
  MATHDX_OPERATION("queue.pop")
  MATHDX_DEVICE void pop() {
    wait_for_front();
    const unsigned empty = barriers().empty(this->place_of_tile(0).stage);
    this->drop_oldest();
    has_front_landed_ = false;
    if (!threads::member()) return;
    // Without the fence, TMA can overtake ordinary reads that are still on their way.
    if (ByTma && this->may_have_read()) publish_shared_writes();
    __syncwarp();
    if constexpr (cluster > 1) {
      if (lane_of_thread() < cluster) ptx::mbarrier_arrive_in_block(empty, lane_of_thread());
    } else if (is_chosen_lane()) {
      ptx::mbarrier_arrive(empty);
    }
  }

 protected:
  static constexpr int cluster = Slot::plan.cluster;

  MATHDX_DEVICE ring_barriers<signalling_queue::depth> barriers() const { return {shared_address(this->control())}; }

  // By the warps that fill. Afterwards no load is on its way to a stage, and no other block will arrive on a barrier.
  // Calls visit(place) for the last use of each stage, which in the first lap is none.
  template <class Visit>
  MATHDX_DEVICE void drain(Visit visit) const {
    ring_cursor place = this->next_place();
#pragma nounroll
    for (int i = 0; i < signalling_queue::depth; ++i, place.advance(signalling_queue::depth)) {
      const ring_cursor last{place.stage, place.parity ^ 1};
      if (i + this->size() < signalling_queue::depth) {
        barriers().wait_until_empty(place);
      } else {
        barriers().wait_until_full(last);
      }
      visit(last);
    }
  }

 private:
  MATHDX_DEVICE void wait_for_tile(int ahead) const {
    const ring_cursor place = this->place_of_tile(ahead);
    if (threads::member()) barriers().wait_until_full(place);
  }
  MATHDX_DEVICE void wait_for_front() {
    if (!has_front_landed_) wait_for_tile(0);
    has_front_landed_ = true;
  }

  bool has_front_landed_ = false;
};

}  // namespace mathdx::detail
