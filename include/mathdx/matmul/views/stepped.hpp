// acc += A B, where a function of the user's first sees the stage's A in registers.
#pragma once

#include <mathdx/matmul/multiply.hpp>
#include <mathdx/matmul/views/step_types.hpp>
#include <mathdx/stream/stages.hpp>

namespace mathdx::detail {

template <class Op, math_plan Math, int Input = 1, class A, class Values, class... More>
MATHDX_DEVICE void start_products(const A& a, char* stage, unsigned thread, Values& values, More&... more) {
  start_product<Math>(values, a, operand_b<Math>(tile_in_stage<Op, Input>(stage)), thread);
  if constexpr (sizeof...(More) > 0) start_products<Op, Math, Input + 1>(a, stage, thread, more...);
}

template <class Op, math_plan Math, class F, class... Values>
MATHDX_DEVICE void multiply_stepped(char* stage, unsigned half, unsigned thread, step_function<F>& each,
                                    Values&... values) {
  using types = step_types<Op, Math>;
  using sum = typename types::sum;
  constexpr int step_k = Math.size.k;
  constexpr unsigned sides_offset = Op::plan.sides_offset;
  typename types::operand a;
  read_values<typename types::layout>(own_tile_in_stage<Op, 0>(stage, half),
                                      [&](int i, auto x) MATHDX_LAMBDA { a[i] = convert<sum>(x); });
  const int rows = each.at.is_empty() ? 0 : each.at.inside.rows;
  place_of(a).move_to({{each.at.row, each.k}, {rows, lesser(each.k_end - each.k, step_k)}});
  const auto side = [&](int nth) MATHDX_LAMBDA {
    typename types::side made{};
    made.load(reinterpret_cast<const sum*>(stage + sides_offset) + nth * step_k);
    return made;
  };
  [&]<int... Index>(std::integer_sequence<int, Index...>) MATHDX_LAMBDA {
    MATHDX_INLINE_CALL each.call(a, pipeline_step{each.at.row, each.k, each.at.batch},
                                 static_cast<const typename types::side&>(side(Index))...);
  }(std::make_integer_sequence<int, Op::plan.sides>{});
  each.k += step_k;
  __syncwarp();

  const auto from_registers = operand_a<Math>(a);
  start_products<Op, Math>(from_registers, stage, thread, values...);
  if constexpr (Math.wgmma != no_instruction) Op::finish(values...);
}

}  // namespace mathdx::detail
