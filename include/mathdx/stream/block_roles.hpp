// What the loops over tiles share: the block's barrier, its cluster, and its lease of a workspace.
#pragma once

#include <mathdx/stream/lease.hpp>
#include <mathdx/stream/register_shares.hpp>
#include <mathdx/stream/stages.hpp>

namespace mathdx::detail {

template <class Op, class Inputs>
class block_roles {
 public:
  // Unless it `multiplies`, A and B are not read, and the epilogue gets zeros.
  MATHDX_DEVICE block_roles(const Inputs& inputs, bool multiplies)
      : inputs_(inputs), memory_(inputs.state), cluster_(inputs.state.work.cluster), multiplies_(multiplies) {}

 protected:
  using memory_type = stages<Op>;
  using registers = register_shares<Op>;
  // This warp of the producer is idle while TMA loads.
  static constexpr unsigned lessee_warp = max_inputs;
  static constexpr unsigned lessee = (memory_type::producer_warp + lessee_warp) * warp_threads;

  static MATHDX_DEVICE void meet() { ptx::barrier_sync(0, memory_type::launch_threads); }

  MATHDX_DEVICE const pipeline_state& state() const { return inputs_.state; }
  MATHDX_DEVICE bool has_cluster() const {
    return cluster_.size > 1 || (memory_type::is_form && state().work.joined_warps > 0);
  }

  // By the threads that open barriers, only after that.
  MATHDX_DEVICE void arrive_in_cluster() const {
    if (has_cluster()) ptx::cluster_arrive();
  }
  // Until then the cluster's other blocks may have no barriers yet.
  MATHDX_DEVICE void wait_for_cluster() const {
    if (has_cluster()) ptx::cluster_wait();
  }

  // By one thread.
  MATHDX_DEVICE void prefetch_tensor_maps() const {
    MATHDX_UNROLL
    for (int i = 0; i <= memory_type::b_count; ++i) ptx::prefetch_tensor_map(&state().inputs[i].map);
    if (state().direct_c) ptx::prefetch_tensor_map(&state().c_map);
  }

  MATHDX_DEVICE slot_lease lease() const { return slot_lease(state().work.partials); }
  MATHDX_DEVICE bool has_lease() const { return Op::plan.split_k != 1 && __builtin_expect(lease().is_needed(), false); }
  // Whether the caller is `thread`, and has a lease to see to.
  MATHDX_DEVICE bool leases(unsigned thread) const { return has_lease() && threadIdx.x == thread; }

  // Otherwise each warp just leaves, and the next kernel starts sooner.
  MATHDX_DEVICE bool tidies_up() const { return !ptx::pipeline_ends_kernel() || has_lease(); }

  MATHDX_DEVICE void end_producer() const {
    if (!tidies_up()) return;
    __syncwarp();
    // Asking for registers spins until they are free, so it comes after the others have given theirs back.
    meet();
    registers::take_back();
  }

  // With one tile, nvcc would hold a register for the address all through the loop. Forms spill if it is found anew.
  MATHDX_DEVICE memory_type unhoisted_memory() const {
#ifdef __NVCC__
    if (!memory_type::is_form)
      return memory_type(state(), placed_memory(unhoisted(memory_type::region_in(state()).from_end)));
#endif
    return memory_;
  }

  MATHDX_DEVICE void end_consumer() const {
    if (!tidies_up()) return ptx::tma_store_wait_all();
    Op::place_type::make_current();
    if constexpr (memory_type::is_form) {
      ptx::tma_store_wait_all();
      __syncwarp();
    } else {
      Op::threads::finish_stores();
    }
    registers::give_back();
    // Before the barrier, after which the pipeline's next use may reset it.
    unsigned slot = lease_slots;
    while (leases(0) && slot >= lease_slots) slot = unhoisted_memory().leased_slot();
    __syncwarp();
    meet();
    if (leases(0)) lease().give_back(slot);
    __syncwarp();
  }

  MATHDX_DEVICE void end_loop() const {
    if (tidies_up()) memory_.close_barriers();
    ptx::mark_end_of_pipeline();
  }

  Inputs inputs_;
  memory_type memory_;
  cluster_place cluster_;
  bool multiplies_;
};

}  // namespace mathdx::detail
