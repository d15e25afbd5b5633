// A product as pipelines and queues see it.
#pragma once

#include <mathdx/matmul/form_plans.hpp>
#include <mathdx/matmul/operand.hpp>
#include <mathdx/matmul/view_plans.hpp>
#include <mathdx/stream/stages.hpp>
#include <mathdx/stream/view_needs.hpp>
#include <mathdx/tile/accumulator.hpp>
#ifdef __CUDA_ARCH__
#include <mathdx/matmul/views/scaled_or_packed.hpp>
#include <mathdx/matmul/views/stepped.hpp>
#endif

namespace mathdx::detail {

template <class MM, int Index, class Views, class Packed>
struct form_of;

template <class MM>
struct streamed_product {
  static constexpr operation_plan plan = MM::planned.detail.operation;
  static constexpr math_plan math = MM::planned.detail.math;
  static constexpr int alignment = MM::planned.detail.shared.alignment;
  using form_type = MM;
  using threads = typename MM::threads;
  using place_type = typename MM::place_type;
  using accumulator_type = typename MM::accumulator_type;

  static constexpr int form_count = MM::form_count;
  template <int Index, class Form = MM>
  using form = streamed_product<typename Form::template other_form<Index>>;
  static constexpr const operation_plan& plan_of_form(int index) { return MM::table::plans.operations[index]; }

  // Whether `multiply` returns while WGMMA still reads the stage.
  static constexpr bool is_asynchronous =
      plan.unit == instruction_family::wgmma && !plan.promotes && !plan.prepares_a && plan.use != stage_use::steps;

  // `warp` is the caller's in its consumer.
  template <class A, class B, class Values>
  static MATHDX_DEVICE void multiply(const A& a, const B& b, unsigned warp, Values& values) {
    const unsigned thread = thread_of(warp);
    if (is_idle(thread)) return;
    if constexpr (math.swaps) {
      const auto rows = transposed_tensor<false>(b);
      start_product<math>(values, operand_a<math>(rows), operand_rows<math.formats.b, false, A, unchanged_t>{a, {}},
                          thread);
    } else {
      start_product<math>(values, operand_a<math>(a), operand_b<math>(b), thread);
    }
  }

  // The same for a stage that holds more than two plain tiles.
  template <class Step, class... Values>
  static MATHDX_DEVICE void multiply_whole(char* stage, stage_reader who, Step& each, Values&... values) {
    const unsigned thread = thread_of(who.warp);
    if (is_idle(thread)) return;
    if constexpr (plan.use == stage_use::steps) {
      multiply_stepped<streamed_product, math>(stage, who.half, thread, each, values...);
    } else {
      multiply_each<streamed_product>(stage, who, thread, values...);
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

  template <class Values>
  static MATHDX_DEVICE void make_whole(Values& values) {
    make_sums_whole<streamed_product>(values);
  }

 private:
  static MATHDX_DEVICE unsigned thread_of(unsigned warp) {
    constexpr bool by_warps = math.wgmma != no_instruction;
    return by_warps ? warp * warp_threads : threads::rank();
  }
  static MATHDX_DEVICE bool is_idle(unsigned thread) {
    constexpr unsigned working_threads = math.tiles.threads();
    return working_threads != round_up(threads::threads, warp_threads) && thread >= working_threads;
  }
};

// The product `MM`, which has a tile, where its pipeline's views change its stages.
template <class MM, class Views>
struct with_stages_for : MM {
  static constexpr mathdx::plan planned = plan_with_views(MM::planned, MM::description, Views::plan);
};

// One form of the product `MM`. Its accumulator is the one that its epilogue gets. `Packed` is the view that it
// unpacks, or void.
template <class MM, int Index, class Views, class Packed>
struct form_of {
  using table = typename MM::template form_table_type<Views>;
  using packed_view = Packed;
  template <int Other>
  using other_form = form_of<MM, Other, Views, Packed>;
  static constexpr int form_count = table::count;
  static constexpr mathdx::plan planned = table::plans.each[Index];
  static constexpr tiling tiles = planned.detail.operation.epilogue_tiles;

  using threads = group<planned.detail.group>;
  using place_type =
      tile_place<tiles.rows.extent, tiles.cols.extent, current_tile<planned.detail.group.block_warps, 0>>;
  using accumulator_type =
      accumulator<value_type<planned.detail.math.accumulator>, planned.detail.operation.output,
                  register_layout<tiles, planned.detail.group, triangle_in(planned.detail.operation)>, place_type>;
};

// What runs a pipeline: the product's first form, or else the product.
template <class MM, class Pipeline>
constexpr auto product_for() {
  using views = typename Pipeline::views_type;
  constexpr stage_use use = use_of_stages(MM::description, views::plan, target);
  using needed = std::conditional_t<use == stage_use::plain, no_views, views>;
  if constexpr (use == stage_use::unpacks_a || use == stage_use::unpacks_b) {
    using name = std::conditional_t<use == stage_use::unpacks_a, typename Pipeline::a_type, typename Pipeline::b_type>;
    return std::type_identity<streamed_product<form_of<MM, 0, views, typename named_view<name>::type>>>{};
  } else if constexpr (MM::form_count > 0) {
    return std::type_identity<streamed_product<form_of<MM, 0, needed, void>>>{};
  } else {
    return std::type_identity<
        streamed_product<std::conditional_t<use == stage_use::plain, MM, with_stages_for<MM, views>>>>{};
  }
}

}  // namespace mathdx::detail
