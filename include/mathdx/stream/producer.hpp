// The warpgroup that fills a pipeline's stages, by TMA where it can.
#pragma once

#include <mathdx/stream/load.hpp>
#include <mathdx/stream/stages.hpp>
#include <mathdx/stream/work.hpp>

namespace mathdx::detail {

template <class Op, class Inputs>
class producer {
  using memory_type = stages<Op>;

 public:
  // The arrivals that fill a stage: one thread's for TMA, or else each gathering thread's.
  static MATHDX_DEVICE int arrivals(const Inputs& inputs, unsigned /*depth*/) {
    return inputs.direct() ? 1 : warpgroup_threads;
  }

  MATHDX_DEVICE producer(const Inputs& inputs, const memory_type& memory, const cluster_place& cluster)
      : inputs_(inputs), memory_(memory), cluster_(cluster) {}

  // By one warp, where all blocks of the cluster go through their tiles in step.
  MATHDX_DEVICE void stream(const tile_origin& at, int first_step, int steps) {
    stream_sharing<true>(at, at.batch, first_step, steps,
                         [](int /*k*/, unsigned /*stage*/) { return ab<bool>{true, true}; });
  }

  // By one warp. Once a stage is free, agree(k, stage) tells which operands the other blocks want too. The block
  // loads all of any other by itself.
  template <bool InStep, class Agree>
  MATHDX_DEVICE void stream_sharing(const tile_origin& at, int b_batch, int first_step, int steps, Agree agree) {
    const auto barriers = memory_.barriers();
    const tma_source sources[] = {source<0>(at.batch), source<1>(b_batch), source<memory_type::b_count>(b_batch)};
    const int end = (first_step + steps) * memory_type::step_k;
#pragma nounroll
    for (int k = first_step * memory_type::step_k; k < end;
         k += memory_type::step_k, cursor_.advance(memory_.depth())) {
      barriers.wait_until_empty(cursor_);
      const ab<bool> shares = agree(k, cursor_.stage);
      if (!ptx::elect_one()) continue;
      const unsigned full = barriers.full(cursor_.stage);
      ptx::mbarrier_arrive_expecting(full, memory_type::loaded_bytes);
      for_each_input<memory_type::b_count>({at.row, at.col}, k, [&](auto input, position first) MATHDX_LAMBDA {
        constexpr int nth = decltype(input)::value;
        const auto to = memory_.template input<nth>(cursor_.stage);
        constexpr int outer_count = decltype(to)::layout_type::form.panels.outer_count();
        const int share = inputs_.state.readings[nth].share_outer;
        const bool alone = !InStep && !(nth == 0 ? shares.a : shares.b);
        tma_source from = sources[nth];
        if (alone) from.first_outer = from.blocks = 0;
#pragma nounroll
        do {
          load_by_tma(from, to, first, full);
          from.first_outer += share;
        } while (alone && share != 0 && from.first_outer < outer_count);
      });
    }
  }

  // By the whole warpgroup.
  MATHDX_DEVICE void gather(const tile_origin& at, int first_step, int steps) {
    gather(at, at.batch, first_step, steps);
  }
  MATHDX_DEVICE void gather(const tile_origin& at, int b_batch, int first_step, int steps) {
    const auto barriers = memory_.barriers();
    const copiers<0> who{threadIdx.x - memory_type::producer_warp * warp_threads, warpgroup_threads};
    // Zero, but not to ptxas. It would work out the addresses in uniform registers, run out of them, and spill.
    unsigned rank = who.rank;
    ptx::pin(rank);
    const auto zero = static_cast<int>(rank / warpgroup_threads);
#pragma nounroll
    for (int step = first_step; step < first_step + steps; ++step, cursor_.advance(memory_.depth())) {
      barriers.wait_until_empty(cursor_);
      for_each_input<memory_type::b_count>({at.row + zero, at.col + zero}, step * memory_type::step_k + zero,
                                           [&](auto input, position first) MATHDX_LAMBDA {
                                             constexpr int nth = decltype(input)::value;
                                             inputs_.template gather<nth>(memory_.template input<nth>(cursor_.stage),
                                                                          first, (nth == 0 ? at.batch : b_batch) + zero,
                                                                          who);
                                           });
      publish_shared_writes();
      // One lane could arrive for its warp, but no faster, and racecheck would report the other lanes' writes.
      ptx::mbarrier_arrive(barriers.full(cursor_.stage));
      __syncwarp();  // without it, ptxas makes a user's own loop over k about 5% slower
    }
  }

  // Other blocks of the cluster arrive on this one's barriers, so it must outlast their last arrivals.
  MATHDX_DEVICE void drain() {
#pragma nounroll
    for (unsigned i = 0; i < memory_.depth(); ++i, cursor_.advance(memory_.depth()))
      memory_.barriers().wait_until_empty(cursor_);
  }

 private:
  // Blocks in a row of the cluster share A, and those in a column B.
  template <int Input>
  MATHDX_DEVICE tma_source source(int batch) const {
    using stage = decltype(memory_.template input<Input>(0));
    constexpr int boxes = boxes_in(stage::layout_type::form.panels);
    const tma_reading& reading = inputs_.state.readings[Input];
    tma_source from = whole_source<stage>(inputs_.state.inputs[Input].map, batch & reading.batch_mask);
    if (reading.share_outer == 0) return from;
    from.box_outer = reading.share_outer / boxes;
    from.first_outer = static_cast<int>(Input == 0 ? cluster_.col : cluster_.row) * reading.share_outer;
    from.blocks = cluster_.sharers(Input == 0, inputs_.state.work.cluster.m);
    return from;
  }

  Inputs inputs_;
  memory_type memory_;
  cluster_place cluster_;
  ring_cursor cursor_;
};

}  // namespace mathdx::detail
