// A pipeline's constants, and its shared memory.
#pragma once

#include <mathdx/abi/pipeline_state.hpp>
#include <mathdx/kernel/shared_memory.hpp>
#include <mathdx/stream/ring.hpp>

namespace mathdx::detail {

template <class MM>
struct stages {
  static constexpr int depth = MM::planned.stages;
  static constexpr int b_count = b_operands_of(MM::description);
  static constexpr int step_k = MM::planned.detail.math.size.k;
  static constexpr bool by_tma = MM::planned.detail.tma;
  static constexpr int teams = MM::planned.detail.group.teams;
  static constexpr int team_warps = ceil_div(MM::planned.threads, warp_threads);
  static constexpr int computing_warps = teams * team_warps;
  static constexpr int launch_threads = MM::planned.launch_threads;
  static constexpr int store_buffers = MM::planned.detail.shared.store_buffers;
  static constexpr int loaded_bytes =
      static_cast<int>(MM::planned.detail.shared.bytes.a + MM::planned.detail.shared.bytes.b);

  // Input 0 is A, and the others are B.
  template <int Input>
  static constexpr operand operand_of = Input == 0 ? operand::a : operand::b;

  char* base;

  MATHDX_DEVICE explicit stages(void* memory) : base(aligned_up(memory, MM::planned.detail.shared.alignment)) {}

  template <int Input>
  MATHDX_DEVICE auto input(unsigned stage) const {
    constexpr shared_plan plan = MM::planned.detail.shared;
    constexpr auto offset =
        static_cast<unsigned>(Input == 0 ? plan.offset.a : plan.offset.b + (Input - 1) * plan.bytes.b / b_count);
    constexpr auto stride = static_cast<unsigned>(plan.slice_bytes);
    using value = value_type<format_of(MM::description, operand_of<Input>)>;
    using layout = swizzled_layout<suggested_swizzle(MM::description, operand_of<Input>)>;
    return tensor<value, layout>(reinterpret_cast<value*>(base + (offset + stage * stride)), layout{});
  }

  MATHDX_DEVICE char* store_buffers_of(unsigned team, unsigned warp) const {
    constexpr unsigned storing_warps = MM::planned.detail.math.tiles.warps();
    constexpr auto offset = static_cast<unsigned>(MM::planned.detail.shared.store_offset);
    return base + (offset + (team * storing_warps + warp) * (store_buffers * store_buffer_bytes));
  }

  MATHDX_DEVICE ring_barriers<depth> barriers() const { return {shared_address(base) + barrier_offset}; }
  // A word for each team, after the barriers.
  MATHDX_DEVICE unsigned& flag(unsigned team) const {
    return reinterpret_cast<unsigned*>(base + barrier_offset + (2 * depth + 2) * mbarrier_bytes)[team];
  }

  static MATHDX_DEVICE void require_prepared(const pipeline_state& state) {
    constexpr unsigned expected = signature_of(MM::description, MM::planned);
    if (state.signature != expected || blockDim.x != launch_threads) ptx::trap_pipeline_not_prepared();
    if (by_tma && (__isLocal(&state) || __isShared(&state))) ptx::trap_pipeline_copied();
  }

 private:
  static constexpr auto barrier_offset = static_cast<unsigned>(MM::planned.detail.shared.barrier_offset);
};

}  // namespace mathdx::detail
