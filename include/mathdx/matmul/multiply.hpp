// acc += A B, by the fastest instruction that can read the operands.
#pragma once

#include <mathdx/matmul/fma/multiply.hpp>
#include <mathdx/matmul/mma/digits.hpp>
#include <mathdx/matmul/mma/multiply.hpp>
#include <mathdx/matmul/wgmma/prepared.hpp>

namespace mathdx::detail {

// ptxas 13.0 takes the registers of an A that a loop does not change for other values inside that loop. A mask that
// it cannot see through makes each product's A a new value. The plugin drops it where A is one anyway.
template <class A>
MATHDX_DEVICE A freshly_copied(A a) {
  if constexpr (A::in_registers) {
    const unsigned all_ones = opaque_ones();
    MATHDX_UNROLL
    for (auto& block : a.words) {
      MATHDX_UNROLL
      for (int i = 0; i < 4 * A::steps; ++i) {
        if (A::per_word == 1 && i % 4 < 2) spread_pairs(block[i / 4][i % 4], block[i / 4][i % 4 + 2]);
        block[i / 4][i % 4] = ptx::fresh_copy(block[i / 4][i % 4], all_ones);
        ptx::pin(block[i / 4][i % 4]);
      }
    }
  }
  return a;
}

// A as the instructions take it.
template <class A>
MATHDX_DEVICE A in_its_lanes(A a) {
  if constexpr (A::in_registers) {
    if constexpr (A::per_word == 4) a.gather_bytes();
  }
  return a;
}

// The one place that chooses a back end. Only a plain WGMMA is still running on return, and for WGMMA `thread`
// must be the same in a whole warp. Unless it `adds`, WGMMA drops the old values.
template <math_plan Math, class Accumulated, class Layout, class A, class B>
MATHDX_DEVICE void start_product(fragment<Accumulated, Layout>& acc, const A& a, const B& b, unsigned thread,
                                 bool adds = true) {
  const unsigned warpgroup = thread / warpgroup_threads * warpgroup_threads;
  if constexpr (Math.mma == no_instruction) {
    multiply_fma<Math>(acc.values, a, b, thread);
  } else if constexpr (Math.mantissa_bits > 0) {
    multiply_digits<Math>(acc.values, a, b, thread);
  } else if constexpr (!uses_wgmma<Math, A, B>) {
    multiply_mma<Math>(acc.values, a, b, thread);
  } else if constexpr (Math.prepares_a()) {
    // Or else its addresses in A would hold registers all through the kernel.
    unsigned lane = Layout::threads::rank() % warp_threads;
    ptx::pin(lane);
    prepared_product<Math, A, B>(a, b, lane).add_to(acc.values, thread / warp_threads * warp_threads);
  } else if constexpr (Math.promote) {
    multiply_promoted<Math>(acc.values, freshly_copied(a), b, warpgroup);
  } else {
    start_wgmma<Math>(acc.values, freshly_copied(a), b, warpgroup, adds);
  }
}

// On operands that threads may have written. With `Async` a WGMMA may still be running on return.
template <math_plan Math, bool Async, class Accumulated, class Layout, class A, class B>
MATHDX_DEVICE void multiply(fragment<Accumulated, Layout>& acc, const A& given, const B& b, bool adds = true) {
  using threads = typename Layout::threads;
  threads::require_threads();
  // wait<Later> counts groups of WGMMA. A product that adds none to the count finishes the earlier ones instead.
  if constexpr (Async && target_has<capability::wgmma>) {
    const bool adds_none = !uses_wgmma<Math, A, B> || !Layout::is_thread_active();
    if (adds_none && threads::may_wait_for_wgmma()) ptx::wgmma_wait<0>();
  }
  if (!Layout::is_thread_active()) return;
  unsigned thread = threads::rank();
  // A loop over queues would hold a register for each permuted address of each product.
  if constexpr (!uses_wgmma<Math, A, B> && !B::needs_fence) ptx::pin(thread);
  const A a = in_its_lanes(given);
  if constexpr (!uses_wgmma<Math, A, B>) {
    start_product<Math>(acc, a, b, thread);
  } else {
    constexpr bool has_rest = wgmma_k_end<Math> < Math.size.k;
    constexpr unsigned unit = Math.prepares_a() ? warp_threads : warpgroup_threads;
    const unsigned first = from_first_lane(thread / unit) * unit;
    if constexpr (has_rest) multiply_mma<Math, wgmma_k_end<Math>>(acc.values, a, b, thread);
    if constexpr (A::needs_fence || B::needs_fence) publish_shared_writes();
    start_product<Math>(acc, a, b, first, adds || has_rest);
    if constexpr (!Async && !Math.promote && !Math.prepares_a()) {
      ptx::wgmma_wait<0>();
      renew_values(acc.values);
    }
  }
}

}  // namespace mathdx::detail
