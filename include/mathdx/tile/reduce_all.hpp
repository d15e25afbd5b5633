// Combines all values of a tile: within a thread, down each warp, and across warps in shared memory.
#pragma once

#include <mathdx/tile/reduce.hpp>
#include <mathdx/tile/triangle.hpp>

namespace mathdx::detail {

// `op` needs no identity.
template <class T>
struct partial_result {
  T value;
  bool exists;

  template <class Op>
  MATHDX_DEVICE void add(const T& other, bool other_exists, Op& op) {
    if (other_exists) value = exists ? T(op(value, other)) : other;
    exists |= other_exists;
  }
};

// For a warp of `lanes`, all of which get the result.
template <class T, class Op>
MATHDX_DEVICE void reduce_down_warp(partial_result<T>& own, unsigned lane, unsigned lanes, Op& op) {
  const unsigned mask = all_lanes >> (warp_threads - lanes);
  MATHDX_UNROLL
  for (unsigned distance = 1; distance < warp_threads; distance *= 2) {
    const unsigned from = lesser(lane + distance, lanes - 1);
    const auto fetch = [&](unsigned word) MATHDX_LAMBDA { return __shfl_sync(mask, word, static_cast<int>(from)); };
    const T other = shuffled(own.value, fetch);
    own.add(other, fetch(own.exists) != 0 && lane + distance < lanes, op);
  }
  const auto from_first = [&](unsigned word) MATHDX_LAMBDA { return __shfl_sync(mask, word, 0); };
  own = {shuffled(own.value, from_first), from_first(own.exists) != 0};
}

// Every thread of the group gets the same bits; zero if nothing is inside the matrix.
template <class Values, class Place, class Op>
MATHDX_DEVICE auto reduce_all(const Values& values, const Place& place, Op op) {
  using held = typename Values::value_type;
  using layout = typename Values::register_layout;
  using threads = typename layout::threads;
  constexpr unsigned warps = ceil_div(threads::threads, warp_threads);
  partial_result<held> own{zero_of<held>(), false};
  if constexpr (check_reduction<held, Op>() && device_pass) {
    const auto add = [&](int i, int row, int col) MATHDX_LAMBDA {
      own.add(values[i], layout::triangle == matrix_part::whole || diagonals_at<layout>(place).has(row, col), op);
    };
    const auto add_own = [&]<bool Whole>(std::bool_constant<Whole>) MATHDX_LAMBDA {
      for_each_value<layout, Whole>(place.valid(), add);
      rejoin_lanes<layout>();
    };
    if (layout::is_thread_active()) {
      const bool whole = !needs_one_path<layout, Place> && place.is_whole();
      whole ? add_own(std::true_type{}) : add_own(std::false_type{});
    }
    unsigned rank = threads::rank();
    // Or what follows from it would hold registers all through a K loop.
    ptx::pin(rank);
    const unsigned warp = rank / warp_threads;
    const unsigned lane = rank % warp_threads;
    if (threads::threads > 1 && threads::member())
      reduce_down_warp(own, lane, lesser<unsigned>(threads::threads - warp * warp_threads, warp_threads), op);
    if constexpr (warps > 1) {
      // Bytes, because a __shared__ variable may have no constructor.
      struct alignas(held) word {
        unsigned char bytes[sizeof(held)];
      };
      __shared__ partial_result<word> of_warps[threads::count][warps];
      auto& slots = of_warps[threads::slice()];
      if (threads::member() && lane == 0) slots[warp] = {same_bits<word>(own.value), own.exists};
      threads::sync();
      own.exists = false;
      if (threads::member()) {
        // Threads that sit out have not waited, so these loads must not be hoisted to them.
        ptx::pin_memory();
        MATHDX_UNROLL
        for (unsigned i = 0; i < warps; ++i) own.add(same_bits<held>(slots[i].value), slots[i].exists, op);
      }
      threads::sync();
    }
  }
  return own.value;
}

}  // namespace mathdx::detail
