// The threads that share a product, and their barrier.
#pragma once

#include <mathdx/core/config.hpp>
#include <mathdx/kernel/barriers.hpp>
#include <mathdx/matmul/plan.hpp>
#include <mathdx/ptx/primitives.hpp>

namespace mathdx::detail {

inline constexpr unsigned all_lanes = 0xffffffff;

// A block has at most two groups, which take the library's first barriers.
inline constexpr unsigned group_barriers = 2;

MATHDX_DEVICE unsigned thread_in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
MATHDX_DEVICE unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }

// Tells ptxas that all lanes agree, which lets it keep the value in a uniform register.
MATHDX_DEVICE unsigned from_first_lane(unsigned value) { return __shfl_sync(all_lanes, value, 0); }

// Every bit set, which ptxas cannot know, nor move out of a loop.
MATHDX_DEVICE unsigned opaque_ones() { return __ballot_sync(all_lanes, true); }

// WGMMA and TMA see ordinary writes to shared memory only after this.
MATHDX_DEVICE void publish_shared_writes() {
  if constexpr (target == sm_90a) ptx::fence_async_proxy();
}

template <group_plan Plan>
struct group {
  static constexpr int threads = Plan.threads;
  static constexpr int block_threads = Plan.threads * Plan.teams;

  static MATHDX_DEVICE unsigned thread() { return Plan.exact ? threadIdx.x : thread_in_block(); }
  static MATHDX_DEVICE unsigned rank() { return Plan.teams == 1 ? thread() : thread() % threads; }
  static MATHDX_DEVICE unsigned index() { return Plan.teams == 1 ? 0 : thread() / threads; }
  static MATHDX_DEVICE bool member() { return (Plan.exact && !Plan.pipelined) || thread() < block_threads; }

  // Whether the caller is one of the first `Count` of its group.
  template <int Count>
  static MATHDX_DEVICE bool among_first() {
    return member() && (Count >= threads || rank() < Count);
  }

  static MATHDX_DEVICE void require_threads() {
    if (!Plan.pipelined && (Plan.exact ? blockDim.x : threads_in_block()) < block_threads) ptx::trap_too_few_threads();
  }

  // Makes the warp's earlier TMA stores visible to what it does next.
  static MATHDX_DEVICE void finish_stores() {
    if constexpr (Plan.stores_by_tma) {
      ptx::tma_store_wait_all();
      __syncwarp();
    }
  }

  static MATHDX_DEVICE void sync() {
    // Barriers count whole warps.
    constexpr int counted = round_up(threads, warp_threads);
    if constexpr (Plan.scope == per_warp) {
      if (member()) __syncwarp();
    } else if constexpr (Plan.scope == per_block && Plan.exact && !Plan.pipelined) {
      __syncthreads();
    } else if constexpr (Plan.scope == per_block) {
      require_threads();
      if (thread() >= counted * Plan.teams) return;
      finish_stores();
      if ((Plan.teams == 1 ? 0 : from_first_lane(index())) == 0) {
        ptx::barrier_sync(library_barrier(0), counted);
      } else {
        ptx::barrier_sync(library_barrier(1), counted);
      }
    }
  }
};

}  // namespace mathdx::detail
