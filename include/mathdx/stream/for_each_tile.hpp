// The persistent loop over tiles, with each thread in its role.
#pragma once

#include <mathdx/stream/consumer.hpp>
#include <mathdx/stream/multistage.hpp>
#include <mathdx/stream/producer.hpp>
#include <mathdx/stream/split_k.hpp>
#include <mathdx/stream/tile.hpp>

namespace mathdx::detail {

// Unoptimised code needs more registers than the producer would be left with.
#if defined(__OPTIMIZE__) || (defined(__NVCC__) && !defined(__CUDACC_DEBUG__))
inline constexpr bool is_optimised = true;
#else
inline constexpr bool is_optimised = false;
#endif

template <class MM, class C, class Inputs>
class tile_loop {
  using memory_type = stages<MM>;
  using walker = work_walker<MM::m, MM::n>;
  using accumulator_type = typename MM::accumulator_type;
  static constexpr bool moves_registers = MM::planned.detail.moves_registers && is_optimised;
  static constexpr int even_registers = registers_per_thread(memory_type::launch_threads);

 public:
  // Unless it `multiplies`, A and B are not read, and the epilogue gets zeros.
  MATHDX_DEVICE tile_loop(const Inputs& inputs, bool multiplies)
      : inputs_(inputs),
        memory_(MM::own_shared_memory()),
        cluster_(inputs.state.work.cluster),
        multiplies_(multiplies) {}

  template <class Epilogue>
  MATHDX_DEVICE void run(Epilogue& epilogue) const {
    if constexpr (memory_type::by_tma) {
      const unsigned warp = from_first_lane(threadIdx.x / warp_threads);
      open_barriers();
      if (warp >= memory_type::computing_warps) {
        produce(warp - memory_type::computing_warps);
      } else {
        consume(warp, epilogue);
      }
      memory_.barriers().close(threadIdx.x);
    } else {
      multistage_loop<MM, Inputs> loop(inputs_, memory_);
      work_item item;
      for (walker walk(inputs_.state.work, cluster_, multiplies_); walk.next(item);) {
        const tile_origin at = walk.locate(item.tile);
        begin(item);
        loop.begin(at, item.first_step, item.steps);
        with_accumulators([&](auto&... acc) MATHDX_LAMBDA {
          loop.multiply(item.steps, acc.get_results()...);
          finish(item, at, epilogue, acc...);
        });
      }
      MM::sync();
    }
  }

 private:
  static MATHDX_DEVICE void meet() { ptx::barrier_sync(0, memory_type::launch_threads); }

  MATHDX_DEVICE void open_barriers() const {
    if (threadIdx.x == warp_threads && inputs_.direct()) {
      MATHDX_UNROLL
      for (int i = 0; i <= memory_type::b_count; ++i) ptx::prefetch_tensor_map(&inputs_.state.inputs[i].map);
      if (inputs_.state.direct_c) ptx::prefetch_tensor_map(&inputs_.state.c_map);
    }
    memory_.barriers().open(threadIdx.x, producer<MM, Inputs>::arrivals(inputs_),
                            memory_type::team_warps * static_cast<int>(cluster_.size), memory_type::team_warps);
    if (cluster_.size > 1) ptx::cluster_arrive();
    meet();
  }

  // Until then the cluster's other blocks may have no barriers yet.
  MATHDX_DEVICE void wait_for_cluster() const {
    if (cluster_.size > 1) ptx::cluster_wait();
  }

  MATHDX_DEVICE void produce(unsigned warp) const {
    if constexpr (moves_registers) ptx::lower_registers<producer_registers>();
    producer<MM, Inputs> loader(inputs_, memory_, cluster_);
    walker walk(inputs_.state.work, cluster_, multiplies_);
    work_item item;
    if (!inputs_.direct()) [[unlikely]] {
      wait_for_cluster();
      while (walk.next(item)) loader.gather(walk.locate(item.tile), item.first_step, item.steps);
      loader.drain();
    } else {
      bool waited = false;
      while (warp == 0 && walk.next(item)) {
        const tile_origin at = walk.locate(item.tile);
        if (!waited) wait_for_cluster();
        waited = true;
        loader.template stream<false>(at, item.first_step, item.steps);
      }
      if (!waited) wait_for_cluster();
      if (warp == 0) loader.drain();
    }
    // Asking for registers spins until they are free, so it comes after the others have given theirs back.
    meet();
    if constexpr (moves_registers) ptx::raise_registers<even_registers>();
  }

  template <class Epilogue>
  MATHDX_DEVICE void consume(unsigned warp, Epilogue& epilogue) const {
    if constexpr (moves_registers) ptx::raise_registers<MM::planned.registers_available>();
    wait_for_cluster();
    // This removes the epilogue's tests for membership. ptxas would take them for divergence, and then keep WGMMA's
    // descriptors out of uniform registers.
    const unsigned thread = threadIdx.x;
    __builtin_assume(thread < memory_type::computing_warps * warp_threads);
    consumer<MM> loop(memory_, warp, cluster_.size);
    walker walk(inputs_.state.work, cluster_, multiplies_);
    work_item item;
    for (unsigned nth = 0; walk.next(item); ++nth) {
      if (memory_type::teams == 2 && nth % 2 != loop.team()) {
        loop.skip(item.steps);
        continue;
      }
      begin(item);
      with_accumulators([&](auto&... acc) MATHDX_LAMBDA {
        tile_origin at;
        loop.multiply(item.steps, [&]() MATHDX_LAMBDA { at = walk.locate(item.tile); }, acc.get_results()...);
        finish(item, at, epilogue, acc...);
      });
      __syncwarp();
    }
    MM::threads::finish_stores();
    if constexpr (moves_registers) ptx::lower_registers<even_registers>();
    meet();
  }

  MATHDX_DEVICE void begin(const work_item& item) const {
    if (MM::split_k != 1 && item.split_tile >= 0) [[unlikely]] {
      split_tile<MM>(inputs_.state.work, item).begin();
      __syncwarp();
    }
  }

  template <class Use>
  static MATHDX_DEVICE void with_accumulators(Use use) {
    accumulator_type first;
    if constexpr (memory_type::b_count == 2) {
      accumulator_type second;
      use(first, second);
    } else {
      use(first);
    }
  }

  template <class Epilogue, class... Accumulators>
  MATHDX_DEVICE void finish(const work_item& item, const tile_origin& at, Epilogue& epilogue,
                            Accumulators&... acc) const {
    if (at.is_empty()) return;
    if constexpr (MM::split_k != 1) {
      if (item.split_tile >= 0) [[unlikely]] {
        if (!split_tile<MM>(inputs_.state.work, item).join(memory_, acc.get_results()...)) return;
      }
    }
    (place_at(acc, at), ...);
    pipeline_tile<MM, C> tile(inputs_.state, memory_, at);
    MATHDX_INLINE_CALL epilogue(acc..., tile);
  }

  Inputs inputs_;
  memory_type memory_;
  cluster_place cluster_;
  bool multiplies_;
};

}  // namespace mathdx::detail
