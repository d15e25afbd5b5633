// Reports views that a product cannot take, and wrong step functions, at the user's line.
#pragma once

#include <mathdx/matmul/streamed_product.hpp>
#include <mathdx/matmul/views/step_types.hpp>

namespace mathdx::detail {

template <class MM, operand Which, class Name>
constexpr bool check_scales() {
  using view = typename named_view<Name>::type;
  using role = std::conditional_t<Which == operand::a, words<"A">, words<"B">>;
  constexpr abc<precision> types = MM::description.precision;
  constexpr int along_k = Which == operand::a ? view::scaling_type::cols : view::scaling_type::rows;
  if constexpr (!view::scaling_type::exists) {
    return true;
  } else if constexpr (!is_floating(types[Which])) {
    misuse<"view",
           "%0 is scaled, but the product's sums are integers; use a floating precision, or scale in the epilogue",
           role>{};
  } else if constexpr (!is_fp8(types[Which])) {
    return true;
  } else if constexpr (!is_fp8(types.a) || !is_fp8(types.b) || is_complex(MM::description) ||
                       MM::planned.detail.math.accumulator.part != f32) {
    misuse<"view",
           "scales of fp8 apply to partial sums, which needs a real product of two fp8 precisions in f32; give %0 a "
           "wider precision",
           role>{};
  } else if constexpr (along_k % 32 != 0) {
    misuse<"view",
           "scales of fp8 apply to partial sums, so each must serve a multiple of 32 along k, but those of %0 serve %1",
           role, value<along_k>>{};
  } else if constexpr (Which == operand::a ? view::maps_type::lists_cols : view::maps_type::lists_rows) {
    misuse<"view", "scales of fp8 apply to partial sums, so %0 cannot be gathered along k; use a 16-bit precision",
           role>{};
  } else {
    return true;
  }
  return false;
}

template <class MM, class Pipeline>
constexpr bool check_steps() {
  constexpr math_plan math = MM::planned.detail.math;
  if constexpr (math.mma == no_instruction || math.accumulator.complex || math.splits ||
                bytes_of(math.formats.a.part) < 2) {
    misuse<"steps",
           "a step function has A in registers, which needs a real product of 16 bits or more on tensor cores, and not "
           "tf32x3",
           Pipeline>{};
  } else if constexpr (MM::form_count == 0 && math.tiles.cols.warps > 1) {
    misuse<"steps", "a step function needs each row of A in one warp; give the product '.whole_rows = true'",
           Pipeline>{};
  } else {
    return true;
  }
  return false;
}

template <class MM, class Pipeline>
constexpr bool check_views() {
  if constexpr (!Pipeline::reads_views) {
    return true;
  } else if constexpr (MM::mantissa_bits > 0) {
    misuse<"mantissa-bits",
           "only plain matrices can be cut into slices; remove the views and with_steps, or 'mantissa_bits'",
           Pipeline>{};
    return false;
  } else if constexpr (!check_scales<MM, operand::a, typename Pipeline::a_type>()) {
    return false;
  } else if constexpr (!check_scales<MM, operand::b, typename Pipeline::b_type>()) {
    return false;
  } else if constexpr (Pipeline::views_type::plan.has_steps()) {
    return check_steps<MM, Pipeline>();
  } else {
    return true;
  }
}

// What follows the epilogue, where the pipeline has views. `Op` is what runs it.
template <class Op, class Pipeline, class... Functors>
constexpr bool check_step_function() {
  constexpr int sides = Pipeline::views_type::plan.sides;
  if constexpr (sides < 0) {
    constexpr bool has_none = (std::is_same_v<Functors, unchanged_t> && ...);
    if constexpr (!has_none)
      misuse<"functor",
             "a pipeline with views takes no load functor, and this one is not with_steps; for a step function, pass "
             "the kernel pipeline.with_steps(sides...)",
             Functors...>{};
    return has_none;
  } else if constexpr (sizeof...(Functors) != 1) {
    misuse<"steps", "the pipeline is with_steps, so for_each_tile takes one step function after its epilogue",
           Functors...>{};
    return false;
  } else {
    constexpr bool fits =
        step_types<Op, Op::math>::template takes<const Functors...>(std::make_integer_sequence<int, sides>{});
    if constexpr (!fits)
      misuse<"steps",
             "the step function must take (auto& a, auto step) and then %0 side inputs, change a in place and return "
             "nothing",
             value<sides>, Functors...>{};
    return fits;
  }
}

}  // namespace mathdx::detail
