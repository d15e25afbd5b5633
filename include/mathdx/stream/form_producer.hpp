// The warp that fills the stages of any form by TMA. It reads the form's boxes from the pipeline's state, so that all
// forms share its code.
#pragma once

#include <mathdx/stream/load.hpp>
#include <mathdx/stream/stages.hpp>
#include <mathdx/stream/work.hpp>

namespace mathdx::detail {

template <class Op>
class form_producer {
  using memory_type = stages<Op>;

 public:
  MATHDX_DEVICE form_producer(const pipeline_state& state, const memory_type& memory, const cluster_place& cluster)
      : state_(state), memory_(memory), cluster_(cluster) {}

  // The L2 cache follows every write, so this may come before the wait for earlier grids.
  MATHDX_DEVICE void prefetch(const tile_origin& at, int first_step, int steps) const {
    const int end = first_step + lesser<int>(steps, state_.form.prefetched_steps);
#pragma nounroll
    for (int step = first_step; step < end; ++step) {
      for_each_box(at, step, [&](auto input, unsigned /*offset*/, int x, int y, int z) MATHDX_LAMBDA {
        if (ptx::elect_one()) ptx::tma_prefetch(&state_.inputs[input].map, x, y, z);
      });
    }
    __syncwarp();
  }

  MATHDX_DEVICE void stream(const tile_origin& at, int first_step, int steps) {
    const auto barriers = memory_.barriers();
    const form_state& form = state_.form;
    const ab<std::uint16_t> sharers{ranks_sharing(true), ranks_sharing(false)};
    const ab<std::uint64_t> policies{ptx::cache_policy(form.boxes[0].is_read_once),
                                     ptx::cache_policy(form.boxes[1].is_read_once)};
#pragma nounroll
    for (int step = first_step; step < first_step + steps; ++step, cursor_.advance(memory_.depth())) {
      barriers.wait_until_empty(cursor_);
      if (!ptx::elect_one()) continue;
      const unsigned full = barriers.full(cursor_.stage);
      const unsigned stage = shared_address(memory_.first_stage()) + cursor_.stage * form.stage_bytes;
      ptx::mbarrier_arrive_expecting(full, static_cast<int>(form.loaded_bytes));
      for_each_box(at, step, [&](auto input, unsigned offset, int x, int y, int z) MATHDX_LAMBDA {
        const tensor_map* const map = &state_.inputs[input].map;
        const std::uint64_t policy = input == 0 ? policies.a : policies.b;
        if (state_.readings[input].share_outer != 0) {
          ptx::tma_load_multicast_as(stage + offset, map, x, y, z, full, input == 0 ? sharers.a : sharers.b, policy);
        } else {
          ptx::tma_load_as(stage + offset, map, x, y, z, full, policy);
        }
      });
    }
  }

  // Other blocks of the cluster arrive on this one's barriers, so it must outlast their last arrivals.
  MATHDX_DEVICE void drain() {
#pragma nounroll
    for (unsigned i = 0; i < memory_.depth(); ++i, cursor_.advance(memory_.depth()))
      memory_.barriers().wait_until_empty(cursor_);
  }

 private:
  MATHDX_DEVICE std::uint16_t ranks_sharing(bool a) const {
    return cluster_.sharers(a, state_.work.cluster.m) << cluster_.first;
  }

  // Calls visit(input, offset in the stage, x, y, z) on this block's boxes of a step.
  template <class Visit>
  MATHDX_DEVICE void for_each_box(const tile_origin& at, int step, Visit visit) const {
    for_each_input<memory_type::b_count>(
        {at.row, at.col}, step * state_.form.step_k, [&](auto input, position first) MATHDX_LAMBDA {
          constexpr stage_format staged = Op::plan.inputs[decltype(input)::value];
          constexpr bool by_rows = staged.layout.order == row_major;
          constexpr int parts = staged.kind.complex ? 2 : 1;
          constexpr unsigned part_bytes = bytes_of(staged.kind.part);
          const box_walk& boxes = state_.form.boxes[input];
          const tma_reading& reading = state_.readings[input];
          const unsigned outer = (input == 0 ? cluster_.col : cluster_.row) * reading.share_outer;
          unsigned offset = boxes.offset + outer * boxes.panel_bytes;
          int x = (by_rows ? first.col : first.row) * parts;
          int left = boxes.panels;
#pragma nounroll
          do {
            visit(input, offset, x, (by_rows ? first.row : first.col) + static_cast<int>(outer),
                  at.batch & reading.batch_mask);
            offset += boxes.panel_stride;
            x += static_cast<int>(boxes.panel_bytes / part_bytes);
          } while (--left > 0);
        });
  }

  const pipeline_state& state_;
  memory_type memory_;
  cluster_place cluster_;
  ring_cursor cursor_;
};

// By all threads that compute, while the first loads are on their way. It zeroes what the boxes leave out.
template <class Op>
MATHDX_DEVICE void clear_gaps(const form_state& form, const stages<Op>& memory) {
  constexpr int threads = stages<Op>::computing_warps * warp_threads;
  if (form.boxes[0].gaps == 0 && form.boxes[1].gaps == 0) return;
#pragma nounroll
  for (int input = 0; input <= stages<Op>::b_count; ++input) {
    const box_walk& boxes = form.boxes[input];
#pragma nounroll
    for (int gap = 0; gap < boxes.gaps; ++gap) {
#pragma nounroll
      for (unsigned done = 0; done < boxes.gap_bytes; done += threads * max_vector_bytes) {
        const unsigned own = done + threadIdx.x * max_vector_bytes;
        char* to = memory.first_stage() + (boxes.gap_offset + gap * boxes.panel_stride + own);
#pragma nounroll
        for (unsigned stage = 0; stage < memory.depth(); ++stage, to += form.stage_bytes) {
          if (own < boxes.gap_bytes) store_aligned(to, int4{});
        }
      }
    }
  }
  publish_shared_writes();
  sync_consumer<1, threads>();
}

}  // namespace mathdx::detail
