// The K loop of the threads that compute, where a producer fills the stages.
#pragma once

#include <mathdx/matmul/multiply_stage.hpp>

namespace mathdx::detail {

template <class MM>
class consumer {
  using memory_type = stages<MM>;

 public:
  // `warp` is the caller's in the block.
  MATHDX_DEVICE consumer(const memory_type& memory, unsigned warp, unsigned cluster_size)
      : memory_(memory),
        team_(memory_type::teams == 1 ? 0 : warp / memory_type::team_warps),
        warp_(warp - team_ * memory_type::team_warps),
        cluster_size_(cluster_size),
        listener_(cluster_size == 1 ? ptx::cluster_rank() : lane_of_thread()),
        turn_parity_(team_ ^ 1) {}

  MATHDX_DEVICE unsigned team() const { return team_; }
  // Passes over the other team's stages.
  MATHDX_DEVICE void skip(int steps) { cursor_.skip(steps); }

  // Calls `meanwhile` before it waits for the last step.
  template <class Meanwhile, class... Sums>
  MATHDX_DEVICE void multiply(int steps, Meanwhile meanwhile, Sums&... sums) {
    constexpr bool lags = multiplies_asynchronously<MM>;
    take_turn();
    // Apart, because ptxas serialises WGMMAs whose sums merge with other values before the last wait.
    if (steps == 0) [[unlikely]] {
      pass_turn();
      return meanwhile();
    }
    unsigned previous = 0;
    int step = 0;
#pragma nounroll
    do {
      memory_.barriers().wait_until_full(cursor_);
      multiply_stage(memory_, cursor_.stage, warp_, sums...);
      if constexpr (lags) {
        // This step's WGMMAs keep the tensor cores busy while the last step's stage goes back. Idle warps wait too:
        // under a branch, ptxas would serialise the products.
        ptx::wgmma_wait<sizeof...(Sums)>();
        if (step > 0) release(previous);
        previous = cursor_.stage;
      } else {
        release(cursor_.stage);
      }
      cursor_.advance();
    } while (++step < steps);
    pass_turn();
    meanwhile();
    if constexpr (lags) {
      ptx::wgmma_wait<0>();
      (renew_sums(sums.values), ...);
      release(previous);
    }
  }

 private:
  // Every block of the cluster may write to the stage, so each one hears of it.
  MATHDX_DEVICE void release(unsigned stage) const {
    if constexpr (MM::planned.detail.math.wgmma == no_instruction) {
      // Without the fence, TMA can overtake ordinary reads that are still on their way.
      ptx::fence_async_proxy();
      __syncwarp();
    }
    const unsigned empty = memory_.barriers().empty(stage);
    if (lane_of_thread() < cluster_size_) ptx::mbarrier_arrive_in_block(empty, listener_);
  }

  // Two teams use the tensor cores by turns, so that one's epilogue hides behind the other's K loop.
  MATHDX_DEVICE void take_turn() {
    if constexpr (memory_type::teams == 2) {
      wait_for_phase(memory_.barriers().turn(team_), turn_parity_);
      turn_parity_ ^= 1;
    }
  }
  MATHDX_DEVICE void pass_turn() const {
    if constexpr (memory_type::teams == 2) {
      __syncwarp();
      if (lane_of_thread() == 0) ptx::mbarrier_arrive(memory_.barriers().turn(team_ ^ 1));
    }
  }

  memory_type memory_;
  unsigned team_, warp_, cluster_size_;
  unsigned listener_;  // the block that this lane tells of free stages
  unsigned turn_parity_;
  ring_cursor<memory_type::depth> cursor_;
};

}  // namespace mathdx::detail
