// With get_tile, or queues that have a producer, every thread runs the user's code. The producer can give up its
// registers only in a copy of the kernel of its own, where all work on accumulators folds away. The plugin makes the
// copies in LLVM, and `lower` in the source.
#pragma once

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/stream/register_shares.hpp>

namespace mathdx::detail {

enum copy_role : std::uint8_t { both_roles, consumers_copy, producers_copy };

// A constant once the copies are made. The producer follows the `computing` threads.
MATHDX_DEVICE int role_in_copy(unsigned computing) {
#ifdef MATHDX_COPIES_ROLES
  return threadIdx.x < computing ? consumers_copy : producers_copy;
#else
  return ptx::role_of_copy(static_cast<int>(computing));
#endif
}

template <class Operations>
struct whole_block {
  static constexpr operation_plan plan{.block = Operations::template placed_on<target>.block};
};

// What `lower` puts around the statements of such a kernel.
template <class Operations, class Body>
MATHDX_DEVICE void in_each_role(Body body) {
  if constexpr (Operations::template placed_on<target>.block.has_role_copies() && is_optimised) {
    constexpr unsigned computing = Operations::launch_threads - warpgroup_threads;
    // A queue's producer gives up its registers at once, and a pipeline's in get_tile.
    constexpr bool has_queues = !Operations::template placed_on<target>.block.is_pipelined;
    using shares = register_shares<whole_block<Operations>>;
    // The shuffle tells ptxas that whole warps go one way, and the assumptions fold the tests for membership.
    if (from_first_lane(threadIdx.x) < computing) {
      __builtin_assume(threadIdx.x < computing);
      if constexpr (has_queues) shares::take_from_producer();
      body();
    } else {
      __builtin_assume(threadIdx.x >= computing);
      if constexpr (has_queues) shares::give_to_consumers();
      body();
    }
  } else {
    body();
  }
}

}  // namespace mathdx::detail
