// Moves registers from a producer's warpgroup to the consumers, and back.
#pragma once

#include <mathdx/kernel/group.hpp>

namespace mathdx::detail {

// Unoptimised code needs more registers than the producer would be left with.
#if defined(__OPTIMIZE__) || (defined(__NVCC__) && !defined(__CUDACC_DEBUG__))
inline constexpr bool is_optimised = true;
#else
inline constexpr bool is_optimised = false;
#endif

// Asking for registers spins until they are free. PTX wants a barrier between any two moves of a warpgroup.
template <class Op>
struct register_shares {
  static constexpr bool move = Op::plan.block.moves_registers && is_optimised;

  // By the producer.
  static MATHDX_DEVICE void give_to_consumers() {
    if constexpr (move) ptx::lower_registers<Op::plan.block.producer_registers>();
  }
  static MATHDX_DEVICE void take_back() {
    if constexpr (move) ptx::raise_registers<even>();
  }

  // By the consumers.
  static MATHDX_DEVICE void take_from_producer() {
    if constexpr (move) ptx::raise_registers<Op::plan.block.registers>();
  }
  static MATHDX_DEVICE void give_back() {
    if constexpr (move) {
      // Whichever form ran, a warpgroup's own barrier is free.
      constexpr bool is_form = Op::plan.is_form();
      sync_consumer<is_form ? 2 : Op::plan.block.consumers, is_form ? warpgroup_threads : Op::plan.block.threads>();
      ptx::lower_registers<even>();
    }
  }

 private:
  static constexpr int even = registers_per_thread(Op::plan.block.launch_threads);
};

}  // namespace mathdx::detail
