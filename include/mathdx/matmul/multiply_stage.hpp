// sums += A B on one stage of a pipeline.
#pragma once

#include <mathdx/matmul/multiply.hpp>
#include <mathdx/stream/stages.hpp>

namespace mathdx::detail {

// Whether multiply_stage returns while WGMMA still reads the stage.
template <class MM>
inline constexpr bool multiplies_asynchronously =
    MM::planned.detail.math.wgmma != no_instruction && !MM::planned.detail.math.promote;

// `warp` is the caller's in its team. There is one fragment for each B.
template <class MM, int Input = 1, class Sums, class... More>
MATHDX_DEVICE void multiply_stage(const stages<MM>& memory, unsigned stage, unsigned warp, Sums& sums, More&... more) {
  constexpr math_plan math = MM::planned.detail.math;
  const auto a = operand_a<math>(memory.template input<0>(stage));
  const auto b = operand_b<math>(memory.template input<Input>(stage));
  if constexpr (math.wgmma != no_instruction) {
    constexpr unsigned working_warps = math.tiles.warps();
    const unsigned warpgroup = warp / 4 * warpgroup_threads;
    if (working_warps == stages<MM>::team_warps || warp < working_warps) {
      if constexpr (math.promote) {
        multiply_promoted<math>(sums.values, a, b, warpgroup);
      } else {
        start_wgmma<math>(sums.values, a, b, warpgroup);
      }
    }
  } else {
    constexpr int working_threads = math.tiles.threads();
    const unsigned thread = MM::threads::rank();
    if (working_threads == stages<MM>::team_warps * warp_threads || thread < working_threads) {
      if constexpr (math.mma == no_instruction) {
        multiply_fma<math>(sums.values, a, b, thread);
      } else {
        multiply_mma<math>(sums.values, a, b, thread);
      }
    }
  }
  if constexpr (sizeof...(More) > 0) multiply_stage<MM, Input + 1>(memory, stage, warp, more...);
}

}  // namespace mathdx::detail
