// Makes a product's warpgroups use the tensor cores in rotation. Left alone they stay in step, so that all multiply
// at once and then all do their other arithmetic at once.
#pragma once

#include <mathdx/kernel/group.hpp>

namespace mathdx::detail {

// Every thread calls `take` and `pass` alternately, equally often. A block has one of these at a time. Each group
// rotates by itself, and each warpgroup has a barrier, from the library's `FirstBarrier` on.
template <class Threads, int Warpgroups, int FirstBarrier>
class MATHDX_KIND("turns") rotation {
 public:
  MATHDX_DEVICE rotation() {
    if constexpr (Warpgroups > 1) {
      own_ = from_first_lane(Threads::rank_or_beyond() / warpgroup_threads);
      if constexpr (Threads::count > 1) earlier_ = from_first_lane(Threads::slice()) * Warpgroups;
      if (own_ == Warpgroups - 1) pass();
    }
  }
  rotation(const rotation&) = delete;
  rotation& operator=(const rotation&) = delete;
  // The last turn was passed to the first warpgroup.
  MATHDX_DEVICE ~rotation() {
    if (own_ == 0) take();
  }

  MATHDX_OPERATION("turns.take")
  MATHDX_DEVICE void take() const {
    if constexpr (Warpgroups > 1) {
      if (own_ < Warpgroups) ptx::barrier_sync_on(barrier_of(own_), 2 * warpgroup_threads);
    }
  }
  MATHDX_OPERATION("turns.pass")
  MATHDX_DEVICE void pass() const {
    if constexpr (Warpgroups > 1) {
      if (own_ < Warpgroups) ptx::barrier_arrive_on(barrier_of((own_ + 1) % Warpgroups), 2 * warpgroup_threads);
    }
  }

 private:
  MATHDX_DEVICE unsigned barrier_of(unsigned warpgroup) const {
    return library_barrier(FirstBarrier + earlier_ + warpgroup);
  }

  unsigned own_ = 0;
  unsigned earlier_ = 0;  // the warpgroups of the groups before the caller's
};

}  // namespace mathdx::detail
