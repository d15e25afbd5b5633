// The threads that share an operation, and their barrier.
#pragma once

#include <mathdx/core/config.hpp>
#include <mathdx/kernel/barriers.hpp>
#include <mathdx/kernel/group_plan.hpp>
#include <mathdx/kernel/warp_record.hpp>
#include <mathdx/ptx/primitives.hpp>

namespace mathdx::detail {

inline constexpr unsigned all_lanes = 0xffffffff;

MATHDX_DEVICE unsigned thread_in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
MATHDX_DEVICE unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }

// Tells ptxas that all lanes agree, which lets it keep the value in a uniform register.
MATHDX_DEVICE unsigned from_first_lane(unsigned value) { return __shfl_sync(all_lanes, value, 0); }

// The lanes of the caller's part, where a warp is divided into parts of `Lanes`, a power of two.
template <int Lanes>
MATHDX_DEVICE unsigned lanes_of_part(unsigned thread) {
  return all_lanes >> (warp_threads - Lanes) << (thread % warp_threads / Lanes * Lanes);
}

// Every bit set, which ptxas cannot know, nor move out of a loop.
MATHDX_DEVICE unsigned opaque_ones() { return __ballot_sync(all_lanes, true); }

// WGMMA and TMA see ordinary writes to shared memory only after this.
MATHDX_DEVICE void publish_shared_writes() {
  if constexpr (target_has<capability::tma>) ptx::fence_async_proxy();
}

// TMA sees ordinary writes to global memory only after this.
MATHDX_DEVICE void publish_global_writes() {
  if constexpr (target_has<capability::tma>) ptx::fence_async_proxy_global();
}

// The barrier of the caller's consumer, among `Consumers` of `Threads` each.
template <int Consumers, int Threads>
MATHDX_DEVICE void sync_consumer() {
  // Barriers count whole warps.
  constexpr int counted = round_up(Threads, warp_threads);
  if ((Consumers == 1 ? 0 : from_first_lane(threadIdx.x / counted)) == 0) {
    ptx::barrier_sync(library_barrier(0), counted);
  } else {
    ptx::barrier_sync(library_barrier(1), counted);
  }
}

// The library's barrier `First + nth`, for an `nth` below `Count` that is the same in a whole warp. Each instruction
// has a constant, because ptxas charges a block all 16 barriers for a number in a register.
template <int First, int Count, int Threads>
MATHDX_DEVICE void sync_nth_group(unsigned nth) {
  constexpr int half = Count / 2;
  if constexpr (Count == 1) {
    ptx::barrier_sync(library_barrier(First), Threads);
  } else if (nth < half) {
    sync_nth_group<First, half, Threads>(nth);
  } else {
    sync_nth_group<First + half, Count - half, Threads>(nth - half);
  }
}

// The first thread of the consumer whose epilogue a warp is in, and zero outside epilogues.
template <int BlockWarps>
using epilogue_threads = warp_record<unsigned, BlockWarps>;

template <group_plan Plan>
struct group {
  static constexpr int threads = Plan.threads;
  static constexpr int count = Plan.count;
  static constexpr int block_threads = threads * count;
  static constexpr bool has_forms = Plan.has_forms;

  // The caller's place among the threads of all groups, if it is a member.
  static MATHDX_DEVICE unsigned thread() {
    if constexpr (Plan.follows_epilogue) return threadIdx.x - epilogue_threads<Plan.block_warps>::read();
    return Plan.is_flat ? threadIdx.x : thread_in_block();
  }
  static MATHDX_DEVICE unsigned rank() { return count == 1 ? thread() : thread() % threads; }
  static MATHDX_DEVICE unsigned index() { return count == 1 ? 0 : thread() / threads; }
  static MATHDX_DEVICE bool member() { return Plan.fills_block || thread() < block_threads; }

  // For a member its rank, and else at least `threads`.
  static MATHDX_DEVICE unsigned rank_or_beyond() { return member() ? rank() : thread(); }
  // Threads that sit out get the first group's memory, and do not touch it.
  static MATHDX_DEVICE unsigned slice() { return member() ? index() : 0; }

  // Whether the caller is one of the first `Count` of its group.
  template <int Count>
  static MATHDX_DEVICE bool among_first() {
    return member() && (Count >= threads || rank() < Count);
  }

  // Only a whole warpgroup may wait for WGMMA, and no other can have begun one. A small group that is not exact may
  // belong to a function which a larger block calls.
  static MATHDX_DEVICE bool may_wait_for_wgmma() {
    if constexpr (block_threads >= warpgroup_threads) return true;
    return !Plan.is_flat && thread_in_block() / warpgroup_threads < threads_in_block() / warpgroup_threads;
  }

  // Of its memory, among those of all groups and of both consumers.
  static MATHDX_DEVICE unsigned memory_index() {
    return Plan.follows_epilogue ? threadIdx.x / threads % (Plan.consumers * count) : slice();
  }

  static MATHDX_DEVICE void enter() {
    if constexpr (Plan.follows_epilogue) epilogue_threads<Plan.block_warps>::write(0);
  }

  static MATHDX_DEVICE void require_threads() {
    if (!Plan.is_pipelined && (Plan.is_flat ? blockDim.x : threads_in_block()) < block_threads)
      ptx::trap_too_few_threads();
  }

  // Makes the warp's earlier TMA stores visible to what it does next. Only the group's first `Callers` need call it.
  template <int Callers = warp_threads>
  static MATHDX_DEVICE void finish_stores() {
    if constexpr (Plan.stores_by_tma && is_part_of_warp) {
      ptx::tma_store_wait_all();
      __syncwarp(lanes_of_part<threads>(thread()));
    } else if constexpr (Plan.stores_by_tma) {
      constexpr unsigned rest = Callers % warp_threads;
      const bool is_partial = rest != 0 && rank() >= Callers - rest;
      ptx::tma_store_wait_all();
      if constexpr (Plan.scope != per_thread) __syncwarp(is_partial ? (1U << rest) - 1 : all_lanes);
    }
  }

  static MATHDX_DEVICE void sync() {
    if constexpr (Plan.scope == per_warp) {
      finish_stores();
      if (member()) __syncwarp();
    } else if constexpr (Plan.is_divided) {
      sync_part();
    } else if constexpr (Plan.scope == per_block && Plan.fills_block) {
      __syncthreads();
    } else if constexpr (Plan.scope == per_block) {
      require_threads();
      if (thread() >= round_up(threads, warp_threads) * count) return;
      finish_stores();
      sync_consumer<Plan.consumers, threads>();
    }
  }

 private:
  static constexpr bool is_part_of_warp = Plan.is_divided && threads < warp_threads;

  static MATHDX_DEVICE void sync_part() {
    require_threads();
    if (!member()) return;
    finish_stores();
    if constexpr (threads <= warp_threads) {
      if constexpr (threads > 1) __syncwarp(lanes_of_part<threads>(thread()));
    } else {
      const unsigned nth = (Plan.is_flat ? threadIdx.x : thread_in_block()) / threads;
      sync_nth_group<Plan.first_barrier, Plan.consumers * count, threads>(from_first_lane(nth));
    }
  }
};

}  // namespace mathdx::detail
