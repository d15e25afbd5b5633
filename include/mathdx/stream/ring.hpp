// A ring of stages with a full and an empty mbarrier each.
#pragma once

#include <mathdx/kernel/group.hpp>

namespace mathdx::detail {

inline constexpr unsigned mbarrier_bytes = 8;

MATHDX_DEVICE void wait_for_phase(unsigned barrier, unsigned parity) {
  if constexpr (target_has<capability::tma>) {
    while (!ptx::mbarrier_try_wait(barrier, parity)) {
    }
  } else {
    while (!ptx::mbarrier_test(barrier, parity)) {
    }
  }
}

MATHDX_DEVICE unsigned lane_of_thread() { return threadIdx.x % warp_threads; }

// True in one lane of a whole warp.
MATHDX_DEVICE bool is_chosen_lane() {
  if constexpr (target_has<capability::tma>) {
    return ptx::elect_one();
  } else {
    return thread_in_block() % warp_threads == 0;
  }
}

// One thread's place in a ring of `depth` stages.
struct ring_cursor {
  unsigned stage = 0;
  unsigned parity = 0;  // of the lap

  MATHDX_DEVICE void advance(unsigned depth) {
    if (++stage == depth) {
      stage = 0;
      parity ^= 1;
    }
  }
  MATHDX_DEVICE void skip(unsigned steps, unsigned depth) {
    parity ^= (stage + steps) / depth % 2;
    stage = (stage + steps) % depth;
  }
};

// For at most `Depth` stages.
template <int Depth>
struct ring_barriers {
  unsigned address;

  MATHDX_DEVICE unsigned full(unsigned stage) const { return address + stage * mbarrier_bytes; }
  MATHDX_DEVICE unsigned empty(unsigned stage) const { return full(Depth + stage); }

  MATHDX_DEVICE void wait_until_full(ring_cursor at) const { wait_for_phase(full(at.stage), at.parity); }
  MATHDX_DEVICE bool is_full(ring_cursor at) const { return ptx::mbarrier_test(full(at.stage), at.parity); }
  // A new barrier counts as having ended an odd phase, so the first lap does not wait.
  MATHDX_DEVICE void wait_until_empty(ring_cursor at) const { wait_for_phase(empty(at.stage), at.parity ^ 1); }

  // The first warp calls these two; a barrier of the block goes between them and any use. One thread opens all,
  // because ptxas would take the lanes one after another, with a fence for each.
  MATHDX_DEVICE void open(unsigned thread, int fillers, int emptiers) const {
    if (thread != 0) return;
    MATHDX_UNROLL
    for (int stage = 0; stage < Depth; ++stage) {
      ptx::mbarrier_init(full(stage), fillers);
      ptx::mbarrier_init(empty(stage), emptiers);
    }
    if constexpr (target_has<capability::clusters>) ptx::fence_mbarrier_init();
  }
  MATHDX_DEVICE void close(unsigned thread) const {
    if (thread < Depth) {
      ptx::mbarrier_invalidate(full(thread));
      ptx::mbarrier_invalidate(empty(thread));
    }
  }
};

// Two consumers that do something strictly in turns, the first one first. It is two mbarriers.
class alternation {
 public:
  static constexpr unsigned bytes = 2 * mbarrier_bytes;

  MATHDX_DEVICE alternation(unsigned address, unsigned consumer)
      : address_(address), consumer_(consumer), parity_(consumer ^ 1) {}

  MATHDX_DEVICE void take() {
    wait_for_phase(address_ + consumer_ * mbarrier_bytes, parity_);
    parity_ ^= 1;
  }
  MATHDX_DEVICE void pass() const {
    __syncwarp();
    if (lane_of_thread() == 0) ptx::mbarrier_arrive(address_ + (consumer_ ^ 1) * mbarrier_bytes);
  }

 private:
  unsigned address_, consumer_, parity_;
};

}  // namespace mathdx::detail
