// The warpgroup that fills a pipeline's stages on sm_90a.
#pragma once

#include <mathdx/pipeline/load.hpp>
#include <mathdx/pipeline/stages.hpp>
#include <mathdx/pipeline/work.hpp>

namespace mathdx::detail {

template <class MM, class Inputs>
class producer {
  using memory_type = stages<MM>;

 public:
  // The arrivals that fill a stage: one thread's for TMA, or else each gathering warp's.
  static MATHDX_DEVICE int arrivals(const Inputs& inputs) {
    return inputs.direct() ? 1 : warpgroup_threads / warp_threads;
  }

  MATHDX_DEVICE producer(const Inputs& inputs, const memory_type& memory, const cluster_place& cluster)
      : inputs_(inputs), memory_(memory) {
    if (cluster.size == 1) return;
    // Blocks in a row of the cluster share A, and those in a column B.
    const unsigned height = inputs.state.work.cluster.m;
    const unsigned first_row = height == 1 ? 0b1111 : height == 2 ? 0b0101 : 0b0001;
    share_a_ = {cluster.col, static_cast<std::uint16_t>(first_row << cluster.row & ((1U << cluster.size) - 1))};
    share_b_ = {cluster.row, static_cast<std::uint16_t>(((1U << height) - 1) << height * cluster.col)};
  }

  // By one thread.
  MATHDX_DEVICE void stream(const tile_origin& at, int first_step, int steps) {
    const auto barriers = memory_.barriers();
#pragma nounroll
    for (int step = first_step; step < first_step + steps; ++step, cursor_.advance()) {
      barriers.wait_until_empty(cursor_);
      const unsigned full = barriers.full(cursor_.stage);
      ptx::mbarrier_arrive_expecting(full, memory_type::loaded_bytes);
      for_each_input<memory_type::b_count>(
          {at.row, at.col}, step * memory_type::step_k, [&](auto input, position first) MATHDX_LAMBDA {
            constexpr int nth = decltype(input)::value;
            load_by_tma(inputs_.state.inputs[nth], memory_.template input<nth>(cursor_.stage), first, at.batch, full,
                        nth == 0 ? share_a_ : share_b_);
          });
    }
  }

  // By the whole warpgroup.
  MATHDX_DEVICE void gather(const tile_origin& at, int first_step, int steps) {
    const auto barriers = memory_.barriers();
    const copiers<0> who{threadIdx.x - memory_type::computing_warps * warp_threads, warpgroup_threads};
#pragma nounroll
    for (int step = first_step; step < first_step + steps; ++step, cursor_.advance()) {
      barriers.wait_until_empty(cursor_);
      for_each_input<memory_type::b_count>(
          {at.row, at.col}, step * memory_type::step_k, [&](auto input, position first) MATHDX_LAMBDA {
            constexpr int nth = decltype(input)::value;
            inputs_.template gather<nth>(memory_.template input<nth>(cursor_.stage), first, at.batch, who);
          });
      publish_shared_writes();
      __syncwarp();
      if (lane_of_thread() == 0) ptx::mbarrier_arrive(barriers.full(cursor_.stage));
    }
  }

  // Other blocks of the cluster arrive on this one's barriers, so it must outlast their last arrivals.
  MATHDX_DEVICE void drain() {
#pragma nounroll
    for (int i = 0; i < memory_type::depth; ++i, cursor_.advance()) memory_.barriers().wait_until_empty(cursor_);
  }

 private:
  Inputs inputs_;
  memory_type memory_;
  load_share share_a_, share_b_;
  ring_cursor<memory_type::depth> cursor_;
};

}  // namespace mathdx::detail
