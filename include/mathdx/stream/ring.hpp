// A ring of stages with a full and an empty mbarrier each.
#pragma once

#include <mathdx/kernel/group.hpp>

namespace mathdx::detail {

inline constexpr unsigned mbarrier_bytes = 8;

MATHDX_DEVICE void wait_for_phase(unsigned barrier, unsigned parity) {
  while (!ptx::mbarrier_try_wait(barrier, parity)) {
  }
}

MATHDX_DEVICE unsigned lane_of_thread() { return threadIdx.x % warp_threads; }

// One thread's place in the ring.
template <int Depth>
struct ring_cursor {
  unsigned stage = 0;
  unsigned parity = 0;  // of the lap

  MATHDX_DEVICE void advance() {
    if (++stage == Depth) {
      stage = 0;
      parity ^= 1;
    }
  }
  MATHDX_DEVICE void skip(unsigned steps) {
    parity ^= (stage + steps) / Depth % 2;
    stage = (stage + steps) % Depth;
  }
};

template <int Depth>
struct ring_barriers {
  unsigned address;

  MATHDX_DEVICE unsigned full(unsigned stage) const { return address + stage * mbarrier_bytes; }
  MATHDX_DEVICE unsigned empty(unsigned stage) const { return full(Depth + stage); }
  MATHDX_DEVICE unsigned turn(unsigned team) const { return full(2 * Depth + team); }

  MATHDX_DEVICE void wait_until_full(ring_cursor<Depth> at) const { wait_for_phase(full(at.stage), at.parity); }
  // A new barrier counts as having ended an odd phase, so the first lap does not wait.
  MATHDX_DEVICE void wait_until_empty(ring_cursor<Depth> at) const { wait_for_phase(empty(at.stage), at.parity ^ 1); }

  // The first warp shares these two; a barrier of the block goes between them and any use.
  MATHDX_DEVICE void open(unsigned thread, int fillers, int emptiers, int team_warps) const {
    if (thread < Depth) {
      ptx::mbarrier_init(full(thread), fillers);
      ptx::mbarrier_init(empty(thread), emptiers);
      if (thread < 2) ptx::mbarrier_init(turn(thread), team_warps);
      ptx::fence_mbarrier_init();
    }
  }
  MATHDX_DEVICE void close(unsigned thread) const {
    if (thread < Depth) {
      ptx::mbarrier_invalidate(full(thread));
      ptx::mbarrier_invalidate(empty(thread));
      if (thread < 2) ptx::mbarrier_invalidate(turn(thread));
    }
  }
};

}  // namespace mathdx::detail
