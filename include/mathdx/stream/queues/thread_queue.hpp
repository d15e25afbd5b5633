// Queues whose source is copied by threads: all that read it, or else the producer's.
#pragma once

#include <mathdx/stream/queues/barrier_queue.hpp>
#include <mathdx/stream/queues/signalling_queue.hpp>
#include <mathdx/stream/queues/tile_copier.hpp>

namespace mathdx::detail {

// By a warp whose threads have begun their copies to a stage, or written it.
MATHDX_DEVICE void arrive_after_copies(unsigned full) {
  ptx::mbarrier_await_copies(full);
  publish_shared_writes();
  __syncwarp();
}

template <class Slot>
inline constexpr int copying_threads = Slot::plan.has_producer ? warpgroup_threads : Slot::threads::threads;

template <class Slot, class Copier>
class thread_filled : public signalling_queue<Slot, copying_threads<Slot> / warp_threads, false> {
 public:
  using state = typename Copier::state;

  MATHDX_DEVICE explicit thread_filled(const state& source) : source_(source) {}
  MATHDX_DEVICE ~thread_filled() {
    if (copies()) this->drain([](ring_cursor /*last*/) MATHDX_LAMBDA {});
  }

 protected:
  template <class Range>
  MATHDX_DEVICE void fill(wanted_tile wanted, tile_edge edge) {
    const ring_cursor place = this->take_next(edge);
    if (!copies()) return;
    this->barriers().wait_until_empty(place);
    constexpr int readers = Slot::threads::threads;
    const unsigned rank = thread_filled::has_producer ? threadIdx.x - readers : Slot::threads::rank();
    copier_.template copy<Range>(source_, this->stage_at(place), wanted, copiers<copying_threads<Slot>>{rank});
    const unsigned full = this->barriers().full(place.stage);
    arrive_after_copies(full);
    if (is_chosen_lane()) ptx::mbarrier_arrive(full);
  }

  const state& source_;

 private:
  static MATHDX_DEVICE bool copies() {
    return thread_filled::has_producer ? thread_filled::is_producer() : Slot::threads::member();
  }

  Copier copier_;
};

// Without mbarriers, or with a part of a warp.
template <class Slot, class Copier>
class barrier_filled : public barrier_queue<Slot> {
 public:
  using state = typename Copier::state;

  MATHDX_DEVICE explicit barrier_filled(const state& source) : source_(source) {}

 protected:
  template <class Range>
  MATHDX_DEVICE void fill(wanted_tile wanted, tile_edge edge) {
    using threads = typename Slot::threads;
    const auto to = this->free_stage(edge);
    if (threads::member())
      Copier::template copy<Range>(source_, to, wanted, copiers<threads::threads>{threads::rank()});
  }

  const state& source_;
};

}  // namespace mathdx::detail
