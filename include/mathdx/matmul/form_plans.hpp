// Plans each form of a pipeline with no tile as a kernel of its own, and finds which can share an epilogue.
#pragma once

#include <utility>

#include <mathdx/core/config.hpp>
#include <mathdx/matmul/view_plans.hpp>

namespace mathdx::detail {

// Whether each thread's values of the `inner` tile are the first columns of its values of the `outer` one.
constexpr bool holds_registers_of(const plan& outer, const plan& inner) {
  const tiling& large = outer.detail.operation.tiles;
  const tiling& small = inner.detail.operation.tiles;
  const auto is_strip = [](const plan& p) {
    const tiling& tiles = p.detail.operation.tiles;
    return p.instruction.family == instruction_family::wgmma && tiles.across().warps == 1 && !tiles.overhangs();
  };
  return is_strip(outer) && is_strip(inner) && outer.threads == inner.threads &&
         outer.detail.operation.memory.buffers == inner.detail.operation.memory.buffers &&
         large.is_transposed == small.is_transposed && large.down().warps == small.down().warps &&
         large.down().extent == small.down().extent && large.across().extent >= small.across().extent;
}

// Longer pieces would leave more values to be tested one by one at a matrix's edge.
inline constexpr int most_piece_blocks = 8;

// `plans` are those of all forms.
constexpr void share_epilogues(plan* plans, int count) {
  unsigned digest = 0;
  for (int i = 0; i < count; ++i) {
    operation_plan& op = plans[i].detail.operation;
    op.form = op.epilogue_form = i;
    for (int other = count - 1; other >= 0; --other) {
      if (!holds_registers_of(plans[other], plans[op.epilogue_form])) continue;
      op.epilogue_form = other;
    }
    op.loop_form = op.use == stage_use::plain ? 0 : i;
    while (plans[op.loop_form].detail.math != plans[i].detail.math || plans[op.loop_form].threads != plans[i].threads)
      ++op.loop_form;
    digest = digest * 0x01000193 + op.signature();
  }
  for (int i = 0; i < count; ++i) {
    operation_plan& op = plans[i].detail.operation;
    operation_plan& shared = plans[op.epilogue_form].detail.operation;
    op.forms_digest = digest;
    if (!holds_registers_of(plans[i], plans[i])) continue;
    const int blocks = op.tiles.across().blocks;
    shared.epilogue_tiles.piece_ends |= 1U << (blocks - 1);
    for (int end = most_piece_blocks; end < blocks; end += most_piece_blocks)
      shared.epilogue_tiles.piece_ends |= 1U << (end - 1);
  }
  for (int i = 0; i < count; ++i) {
    operation_plan& op = plans[i].detail.operation;
    op.epilogue_tiles = plans[op.epilogue_form].detail.operation.epilogue_tiles;
  }
}

struct form_plans {
  plan all[max_forms]{};
  int count = 0;
};

// At run time. One constant evaluation of it would pass the compilers' limit on steps.
inline form_plans plan_forms(const descriptor& d, architecture sm) {
  const form_list forms = forms_on(d, sm);
  form_plans plans{.count = forms.count};
  for (int i = 0; i < forms.count; ++i) plans.all[i] = plan_form(d, forms.all[i], sm);
  share_epilogues(plans.all, plans.count);
  return plans;
}

// `Views` has the view_plan of the pipeline.
template <descriptor D, architecture Sm, class Views>
struct form_table {
  static constexpr form_list named = has_forms(D) ? forms_for(D, use_of_stages(D, Views::plan, Sm), Sm) : form_list{};
  static constexpr int count = named.count;

  template <int Index>
  static constexpr plan alone = plan_form(D, named.all[Index], Sm, Views::plan);

  struct all_plans {
    plan each[count + 1]{};
    operation_plan operations[count + 1]{};
  };
  template <int... Index>
  static constexpr all_plans together(std::integer_sequence<int, Index...> /*indices*/) {
    all_plans made{{alone<Index>...}};
    share_epilogues(made.each, count);
    ((made.operations[Index] = made.each[Index].detail.operation), ...);
    return made;
  }
  MATHDX_UNSHARED static constexpr all_plans plans = together(std::make_integer_sequence<int, count>{});
};

}  // namespace mathdx::detail
