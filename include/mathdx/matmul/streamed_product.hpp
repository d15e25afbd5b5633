// A product as pipelines and queues see it.
#pragma once

#include <mathdx/matmul/form_plans.hpp>
#include <mathdx/matmul/multiply.hpp>

namespace mathdx::detail {

template <class MM, int Index>
struct form_of;

template <class MM>
struct streamed_product {
  static constexpr operation_plan plan = MM::planned.detail.operation;
  static constexpr int alignment = MM::planned.detail.shared.alignment;
  using threads = typename MM::threads;
  using place_type = typename MM::place_type;
  using accumulator_type = typename MM::accumulator_type;

  static constexpr int form_count = MM::form_count;
  template <int Index>
  using form = streamed_product<form_of<typename MM::product_type, Index>>;
  static constexpr const operation_plan& plan_of_form(int index) {
    return MM::product_type::form_table_type::plans.operations[index];
  }

  // Whether `multiply` returns while WGMMA still reads the stage.
  static constexpr bool is_asynchronous = plan.unit == instruction_family::wgmma && !plan.promotes && !plan.prepares_a;

  // `warp` is the caller's in its consumer.
  template <class A, class B, class Values>
  static MATHDX_DEVICE void multiply(const A& a, const B& b, unsigned warp, Values& values) {
    constexpr math_plan math = MM::planned.detail.math;
    constexpr unsigned working_threads = math.tiles.threads();
    const unsigned thread = math.wgmma != no_instruction ? warp * warp_threads : threads::rank();
    if (working_threads != round_up(threads::threads, warp_threads) && thread >= working_threads) return;
    if constexpr (math.swaps) {
      const auto rows = transposed_tensor<false>(b);
      start_product<math>(values, operand_a<math>(rows), operand_rows<math.formats.b, false, A, unchanged_t>{a, {}},
                          thread);
    } else {
      start_product<math>(values, operand_a<math>(a), operand_b<math>(b), thread);
    }
  }

  template <int Pending>
  static MATHDX_DEVICE void wait() {
    ptx::wgmma_wait<Pending>();
  }
  template <class... Values>
  static MATHDX_DEVICE void finish(Values&... values) {
    wait<0>();
    (renew_values(values.values), ...);
  }
};

// One form of the product `MM`. Its accumulator is the one that its epilogue gets.
template <class MM, int Index>
struct form_of {
  using product_type = MM;
  static constexpr int form_count = MM::form_count;
  static constexpr mathdx::plan planned = MM::form_table_type::plans.each[Index];
  static constexpr tiling tiles = planned.detail.operation.epilogue_tiles;

  using threads = group<planned.detail.group>;
  using place_type =
      tile_place<tiles.rows.extent, tiles.cols.extent, current_tile<planned.detail.group.block_warps, 0>>;
  using accumulator_type =
      accumulator<value_type<planned.detail.math.accumulator>, planned.detail.operation.output,
                  register_layout<tiles, planned.detail.group, triangle_in(planned.detail.operation)>, place_type>;
};

}  // namespace mathdx::detail
