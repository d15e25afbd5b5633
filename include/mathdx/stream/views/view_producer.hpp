// The warpgroup that fills the stages of a pipeline that has views.
#pragma once

#include <mathdx/stream/producer.hpp>
#include <mathdx/stream/tile_boxes.hpp>
#include <mathdx/stream/views/view_inputs.hpp>

namespace mathdx::detail {

// Its warps take the steps in turns. Each starts TMA for its stage, loads the rest itself and waits for that, so four
// stages are on their way. Warps that shared each step would all wait for its indices, and one alone is too slow.
template <class Op, class Inputs>
class view_producer {
  using memory_type = stages<Op>;
  static constexpr unsigned all_warps = warpgroup_threads / warp_threads;

 public:
  // One lane's for TMA, and then every lane's.
  static MATHDX_DEVICE int arrivals(const Inputs& /*inputs*/) { return 1 + warp_threads; }

  MATHDX_DEVICE view_producer(const Inputs& inputs, const memory_type& memory, const cluster_place& cluster)
      : inputs_(inputs), memory_(memory), cluster_(cluster), wait_(own_warp()) {}

  // By the whole warpgroup, where all blocks of the cluster go through their tiles in step.
  MATHDX_DEVICE void gather(const tile_origin& at, int first_step, int steps) {
    load<true>(at, at.batch, first_step, steps);
  }
  // The same where each block loads for itself, and the user's code runs in between.
  MATHDX_DEVICE void gather(const tile_origin& at, int b_batch, int first_step, int steps) {
    publish_global_writes();
    load<false>(at, b_batch, first_step, steps);
  }

  // Other blocks of the cluster arrive on this one's barriers, so it must outlast their last arrivals.
  MATHDX_DEVICE void drain() {
#pragma nounroll
    for (unsigned i = 0; own_warp() == 0 && i < memory_.depth(); ++i, cursor_.advance(memory_.depth()))
      memory_.barriers().wait_until_empty(cursor_);
  }

 private:
  static MATHDX_DEVICE unsigned own_warp() {
    return from_first_lane(threadIdx.x / warp_threads) - memory_type::producer_warp;
  }

  template <bool Shares>
  MATHDX_DEVICE void load(const tile_origin& at, int b_batch, int first_step, int steps) {
    constexpr auto known_bytes = static_cast<unsigned>(Op::plan.memory.needs.stage_bytes);
    const form_state& form = inputs_.state.form;
    const auto barriers = memory_.barriers();
    // A warp that was more than a lap ahead would take an older phase of a barrier for the one that it waits for.
    const unsigned warps = lesser(memory_.depth(), unsigned{all_warps});
    if (own_warp() >= warps) return;
#pragma nounroll
    for (int step = first_step; step < first_step + steps; ++step, cursor_.advance(memory_.depth())) {
      if (wait_-- != 0) continue;
      wait_ = warps - 1;
      char* const stage =
          memory_.first_stage() + cursor_.stage * (memory_type::is_form ? form.stage_bytes : known_bytes);
      const unsigned full = barriers.full(cursor_.stage);
      const auto claim = [&]() MATHDX_LAMBDA {
        barriers.wait_until_empty(cursor_);
        const unsigned bytes = form.boxes[0].bytes + form.boxes[1].bytes + form.boxes[2].bytes;
        if (ptx::elect_one()) ptx::mbarrier_arrive_expecting(full, static_cast<int>(bytes));
        for_each_input<memory_type::b_count>({}, 0, [&](auto input, position /*first*/) MATHDX_LAMBDA {
          constexpr int nth = decltype(input)::value;
          start_boxes<nth, Shares>({at.row, at.col, nth == 0 ? at.batch : b_batch}, step, shared_address(stage), full);
        });
      };
      inputs_.template fill<Op>(stage, {at, b_batch, step * (memory_type::is_form ? form.step_k : memory_type::step_k)},
                                copiers<warp_threads>{lane_of_thread()}, claim);
      if (!is_by_tma(inputs_.state.slowest_way)) {
        ptx::cp_async_wait_all();
        publish_shared_writes();
      }
      ptx::mbarrier_arrive(full);
      __syncwarp();
    }
  }

  template <int Input, bool Shares>
  MATHDX_DEVICE void start_boxes(const tile_origin& at, int step, unsigned stage, unsigned full) const {
    constexpr swizzle layout = Op::plan.inputs[Input].layout;
    constexpr int count = memory_type::is_form ? 1 : boxes_in(layout);
    constexpr int box_outer = layout.outer_count() / count;
    constexpr unsigned box_bytes = box_outer * layout.panel_bytes;
    const viewed_state& state = inputs_.state;
    if (!is_by_tma(state.loadings[Input].way)) return;
    const tile_boxes<Op> boxes(state, cluster_, Input, at);
    const bool shares = Shares && boxes.last_turn != 0;
    if (shares && (step & boxes.last_turn) != boxes.turn) return;
    const auto blocks =
        static_cast<std::uint16_t>(shares ? cluster_.sharers(Input == 0, state.work.cluster.m) << cluster_.first : 0);
    boxes.for_each(step, [&](unsigned offset, int x, int first_y) MATHDX_LAMBDA {
      MATHDX_UNROLL
      for (int i = 0; i < count; ++i) {
        const unsigned to = stage + offset + i * box_bytes;
        const int y = first_y + i * box_outer;
        if (Inputs::template has_patches<Input> && state.loadings[Input].way == load_way::patch_boxes) {
          const patch_corner corner = corner_of_patch(state.views[Input].patches, y);
          const patch_tap tap = tap_of_patch(state.views[Input].patches, x);
          const int pixel[] = {corner.col, corner.row, corner.image};
          ptx::tma_load_patches(to, boxes.map, tap.channel, pixel, tap.col, tap.row, full, blocks);
        } else if (shares) {
          ptx::tma_load_multicast(to, boxes.map, x, y, boxes.z, full, blocks);
        } else if (boxes.shape.is_read_once) {
          ptx::tma_load_once(to, boxes.map, x, y, boxes.z, full);
        } else {
          ptx::tma_load(to, boxes.map, x, y, boxes.z, full);
        }
      }
    });
  }

  Inputs inputs_;
  memory_type memory_;
  cluster_place cluster_;
  ring_cursor cursor_;
  unsigned wait_;  // the steps before this warp's next
};

template <class Op, class Inputs>
using producer_of = std::conditional_t<Inputs::has_views, view_producer<Op, Inputs>, producer<Op, Inputs>>;

}  // namespace mathdx::detail
