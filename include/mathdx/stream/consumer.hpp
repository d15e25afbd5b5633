// The K loop of the threads that compute, where a producer fills the stages.
#pragma once

#include <mathdx/stream/form_switch.hpp>
#include <mathdx/stream/stages.hpp>
#include <mathdx/tile/fragment.hpp>

namespace mathdx::detail {

template <class Op>
class consumer {
  using memory_type = stages<Op>;

 public:
  // `warp` is the caller's in the block. The blocks that share its loads have the ranks from `first_rank` on.
  MATHDX_DEVICE consumer(const memory_type& memory, unsigned warp, unsigned cluster_size, unsigned first_rank)
      : memory_(memory),
        index_(memory_type::consumers == 1 ? 0 : warp / memory_type::consumer_warps),
        warp_(warp - index_ * memory_type::consumer_warps),
        cluster_size_(cluster_size),
        listener_(first_rank + lane_of_thread()),
        turns_(memory.multiplying_turns(index_)) {}

  MATHDX_DEVICE unsigned index() const { return index_; }
  MATHDX_DEVICE unsigned warp() const { return warp_; }
  // Passes over the other consumer's stages.
  MATHDX_DEVICE void skip(int steps) { cursor_.skip(steps, memory_.depth()); }

  // Calls `meanwhile` before it waits for the last step.
  template <class Meanwhile, class... Accs>
  MATHDX_DEVICE void multiply(int steps, Meanwhile meanwhile, Accs&... acc) {
    take_turn();
    // Apart, because ptxas serialises WGMMAs whose accumulators merge with other values before the last wait.
    if (steps == 0) [[unlikely]] {
      pass_turn();
      return meanwhile();
    }
    run_steps<Op>(steps, meanwhile, acc...);
  }

  // In the form `index`, which is one of those that share this one's epilogue. The accumulators hold zeros.
  template <class... Accs>
  MATHDX_DEVICE void multiply_as(unsigned index, int steps, Accs&... acc) {
    take_turn();
    if (steps == 0) [[unlikely]] {
      return pass_turn();
    }
    switch_on_form<Op, Op::plan.form>(index, [&]<class Form>(std::type_identity<Form>) MATHDX_LAMBDA {
      [&](auto... own) MATHDX_LAMBDA {
        run_steps<Form>(steps, [] {}, own...);
        (place_values(own, acc), ...);
      }(zeros_of<Form>(acc)...);
    });
  }

 private:
  template <class Form, class T, class Layout>
  static MATHDX_DEVICE auto zeros_of(const fragment<T, Layout>& /*shared*/) {
    return fragment<T, typename Layout::template with_tiles<Form::plan.tiles>>{};
  }

  template <class T, class Own, class Shared>
  static MATHDX_DEVICE void place_values(const fragment<T, Own>& from, fragment<T, Shared>& to) {
    constexpr int own_row = Own::size / Own::tiles.down().blocks;
    constexpr int shared_row = Shared::size / Shared::tiles.down().blocks;
    MATHDX_UNROLL
    for (int i = 0; i < Own::size; ++i) to.values[i / own_row * shared_row + i % own_row] = from.values[i];
  }

  template <class Form, class Meanwhile, class... Accs>
  MATHDX_DEVICE void run_steps(int steps, Meanwhile meanwhile, Accs&... acc) {
    constexpr bool lags = Form::is_asynchronous;
    const stages<Form> memory(memory_);
    unsigned previous = 0;
    int step = 0;
#pragma nounroll
    do {
      memory_.barriers().wait_until_full(cursor_);
      multiply_stage(memory, cursor_.stage, warp_, acc...);
      if constexpr (lags) {
        // This step's WGMMAs keep the tensor cores busy while the last step's stage goes back. Idle warps wait too:
        // under a branch, ptxas would serialise the products.
        Form::template wait<sizeof...(Accs)>();
        if (step > 0) release(previous);
        previous = cursor_.stage;
      } else {
        release(cursor_.stage);
      }
      cursor_.advance(memory_.depth());
    } while (++step < steps);
    pass_turn();
    meanwhile();
    if constexpr (lags) {
      Form::finish(acc...);
      release(previous);
    }
  }

  // Every block of the cluster may write to the stage, so each one hears of it.
  MATHDX_DEVICE void release(unsigned stage) const {
    if constexpr (Op::plan.unit != instruction_family::wgmma) {
      // Without the fence, TMA can overtake ordinary reads that are still on their way.
      ptx::fence_async_proxy();
      __syncwarp();
    }
    const unsigned empty = memory_.barriers().empty(stage);
    if (lane_of_thread() < cluster_size_) ptx::mbarrier_arrive_in_block(empty, listener_);
  }

  // Two consumers use the tensor cores by turns, so that one's epilogue hides behind the other's K loop.
  MATHDX_DEVICE void take_turn() {
    if constexpr (memory_type::consumers == 2) turns_.take();
  }
  MATHDX_DEVICE void pass_turn() const {
    if constexpr (memory_type::consumers == 2) turns_.pass();
  }

  memory_type memory_;
  unsigned index_, warp_, cluster_size_;
  unsigned listener_;  // the block that this lane tells of free stages
  alternation turns_;
  ring_cursor cursor_;
};

}  // namespace mathdx::detail
