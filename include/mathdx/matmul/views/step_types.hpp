// What a step function gets.
#pragma once

#include <mathdx/matmul/math_plan.hpp>
#include <mathdx/stream/step_function.hpp>
#include <mathdx/tile/accumulator.hpp>

namespace mathdx::detail {

// A lies in the threads as the accumulator of an earlier product would.
template <class Op, math_plan Math>
struct step_types {
  using sum = value_type<Math.accumulator>;
  using layout = register_layout<tensor_core_tiling(Math.size.m, Math.size.k, Math.tiles.rows.warps, 1),
                                 Op::accumulator_type::register_layout::grouping>;
  using operand = accumulator<sum, Math.formats.a, layout, tile_place<Math.size.m, Math.size.k>>;
  using side = tile_vector<sum, vector_map_of<false, layout>>;

  template <int>
  using side_for = side;
  template <class F, int... Index>
  static constexpr bool takes(std::integer_sequence<int, Index...> /*sides*/) {
    // A change to a copy of A, or one that is returned, would be lost.
    if constexpr (std::is_invocable_v<F&, operand&, pipeline_step, const side_for<Index>&...>) {
      return std::is_void_v<std::invoke_result_t<F&, operand&, pipeline_step, const side_for<Index>&...>> &&
             !std::is_invocable_v<F&, operand, pipeline_step, const side_for<Index>&...>;
    }
    return false;
  }
};

}  // namespace mathdx::detail
