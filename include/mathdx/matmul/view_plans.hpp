// What a pipeline's views change in a plan: its forms, and what travels in a stage.
#pragma once

#include <initializer_list>

#include <mathdx/matmul/plan.hpp>

namespace mathdx::detail {

// Where its sums are few, it scales those and not the weights, if one scale serves so much of k.
inline constexpr int least_scaled_sum = 128;

constexpr int common_divisor(int x, int y) { return y == 0 ? x : common_divisor(y, x % y); }

constexpr bool can_unpack(const descriptor& d, const input_coding& input, operand which) {
  const bool is_a = which == operand::a;
  for (int i = 0; d.forms.given() && i < longest_list && d.forms[i] != 0; ++i) {
    const auto [size, schedule] = unpacked_form(d.forms[i]);
    if ((is_a ? size.m : size.n) != unpacked_extent || size.k < 32 || schedule != cooperative) return false;
  }
  return (input.bits == 4 || input.bits == 8) && !input.moves_k && input.scale_k % 16 == 0 &&
         arrangement_of(d, which) == (is_a ? row_major : col_major) &&
         (is_a ? b_operands_of(d) == 1 : !d.whole_rows.value);
}

constexpr stage_use use_of_stages(const descriptor& d, const view_plan& views, architecture sm) {
  if (views.has_steps()) return stage_use::steps;
  if (is_fp8(d.precision.a) && is_fp8(d.precision.b))
    return views.a.is_scaled() || views.b.is_scaled() ? stage_use::scales_sums : stage_use::plain;
  if (!has_forms(d) || !runs_on_wgmma(d, sm) || !transposes(d.precision.a) || is_complex(d)) return stage_use::plain;
  if (can_unpack(d, views.b, operand::b)) return stage_use::unpacks_b;
  return can_unpack(d, views.a, operand::a) ? stage_use::unpacks_a : stage_use::plain;
}

// Of the sums that share their scales.
constexpr int scaled_piece_k(const view_plan& views, int step_k) {
  return common_divisor(common_divisor(step_k, views.a.scale_k), views.b.scale_k);
}

// Scales need partial sums, and A in registers needs each row in one warp.
constexpr descriptor for_use(descriptor d, stage_use use) {
  if (use == stage_use::scales_sums) d.fast_accumulation.value = false;
  if (use == stage_use::steps) d.whole_rows.value = true;
  return d;
}

// Here no two forms share a K loop, so they are fewer.
constexpr form_list forms_for(const descriptor& d, stage_use use, architecture sm) {
  const form_list usual = forms_on(for_use(d, use), sm);
  if (use == stage_use::plain || d.forms.given()) return usual;
  form_list forms;
  if (use == stage_use::unpacks_a || use == stage_use::unpacks_b) {
    for (const int extent : {256, 192, 128, 96, 64, 32, 16, 8}) {
      const int k = extent > 128 ? 64 : extent > 64 ? 128 : 256;
      if (extent * b_operands_of(d) > max_form_extent) continue;
      const bool of_a = use == stage_use::unpacks_a;
      forms.add({{of_a ? unpacked_extent : extent, of_a ? extent : unpacked_extent, k}});
    }
    return forms;
  }
  // Threads hold a second set of sums, or A.
  const int widest = find_instruction(instruction_family::mma, d.precision, sm) != no_instruction ? 128 : 64;
  for (int i = 0; i < usual.count; ++i) {
    const auto [size, schedule] = usual.all[i];
    const int width = size.n * b_operands_of(d);
    if (schedule == cooperative && width % 64 == 0 && (runs_on_wgmma(d, sm) || width <= widest))
      forms.add(usual.all[i]);
  }
  return forms;
}

// WGMMA takes only its A from registers, so a B that is unpacked makes the plan one of C's transpose.
constexpr plan plan_unpacking(const descriptor& d, form chosen, bool swaps, architecture sm) {
  descriptor own = resolve(in_form(d, chosen, sm));
  if (swaps) own = transposed_product(own);
  own.size.state = presence::absent;
  own.schedule.value = cooperative;
  own.block_size.value = warpgroup_threads;
  plan p = make_plan(own, sm);
  if (!swaps) return p;
  operation_plan& op = p.detail.operation;
  const operation_plan of_transpose = op;
  p.detail.math.swaps = true;
  op.tile = {op.tile.n, op.tile.m, op.tile.k};
  op.stage = {op.stage.n, op.stage.m, op.stage.k};
  op.arrangements = {flipped(op.arrangements.b), flipped(op.arrangements.a), flipped(op.arrangements.c)};
  op.tiles = op.epilogue_tiles = op.tiles.transposed();
  for (int i = 0; i < op.input_count; ++i)
    op.inputs[i].layout = of_transpose.inputs[i == 0 ? 1 : 0].layout.transposed();
  // Staged stores know only a triangle that is not transposed.
  if (op.triangle != matrix_part::whole) op.memory.needs.buffer_bytes = op.memory.needs.most_buffers = 0;
  return p;
}

// Scales and side inputs follow the tiles.
constexpr void lay_out_stage(operation_plan& op, const view_plan& views) {
  number bytes = 0;
  const auto take = [&](number size, int alignment) {
    bytes = round_up(bytes, alignment) + size;
    return static_cast<unsigned>(bytes - size);
  };
  const auto is_raw = [&](int input) { return op.use == (input == 0 ? stage_use::unpacks_a : stage_use::unpacks_b); };
  for (int i = 0; i < op.input_count; ++i) {
    stage_format& input = op.inputs[i];
    if (is_raw(i)) {
      input.raw_bits = i == 0 ? views.a.bits : views.b.bits;
      input.layout = make_swizzle(unpacked_extent, op.stage.k * input.raw_bits / 8, row_major, 1);
      if (i > 0) input.layout = input.layout.transposed();
    }
    input.offset = take(input.layout.bytes(), input.layout.period_bytes());
  }
  for (int i = 0; i < op.input_count; ++i) {
    const input_coding& coding = i == 0 ? views.a : views.b;
    if (!coding.is_scaled() || (op.use != stage_use::scales_sums && !is_raw(i))) continue;
    factor_format& factors = op.inputs[i].factors;
    factors.piece_k = is_raw(i) ? common_divisor(op.stage.k, coding.scale_k) : scaled_piece_k(views, op.stage.k);
    factors.pieces = op.stage.k / factors.piece_k;
    // A group starts at any row.
    if (i > 0 && !is_raw(i) && !coding.moves_across) factors.grain = common_divisor(op.tile.n, coding.scale_across);
    factors.count = ceil_div(i == 0 ? op.stage.m : op.stage.n, factors.grain);
    factors.offset =
        take(number{factors.pieces} * factors.count * (is_raw(i) ? 2 : 1) * factor_bytes, max_vector_bytes);
  }
  op.sides = greater(views.sides, 0);
  op.sides_offset = take(number{op.sides} * op.stage.k * op.accumulator.bytes(), max_vector_bytes);
  op.memory.needs.stage_bytes = round_up(bytes, stage_alignment);
}

// Of a pipeline that has a tile. Its threads and registers stay as they are, and `launch` fits the larger stages.
constexpr plan plan_with_views(plan p, const descriptor& d, const view_plan& views) {
  auto& [math, group, shared, op] = p.detail;
  op.use = use_of_stages(d, views, p.sm);
  if (op.use == stage_use::plain) return p;
  if (op.use == stage_use::scales_sums && math.wgmma != no_instruction && !math.promote) {
    math.promote = op.promotes = true;
    math.wgmma_n = promoted_wgmma_n(instructions[math.wgmma], math.wgmma_n, p.registers_available - p.registers_needed);
  }
  op.whole_rows = d.whole_rows;
  lay_out_stage(op, views);
  if (op.unpacks()) {
    const int piece_k = op.inputs[op.use == stage_use::unpacks_a ? 0 : 1].factors.piece_k;
    // It rounds less, so all forms of a product that is batch-invariant do without.
    op.promotes = math.wgmma_n <= 64 && piece_k >= least_scaled_sum && !d.batch_invariant.value;
  }
  return p;
}

constexpr plan plan_form(const descriptor& d, form chosen, architecture sm, const view_plan& views = {}) {
  const stage_use use = views.changes_stages() ? use_of_stages(d, views, sm) : stage_use::plain;
  if (use == stage_use::plain) return make_plan(in_form(d, chosen, sm), sm);
  const bool unpacks = use == stage_use::unpacks_a || use == stage_use::unpacks_b;
  plan p = plan_with_views(unpacks ? plan_unpacking(d, chosen, use == stage_use::unpacks_b, sm)
                                   : make_plan(in_form(for_use(d, use), chosen, sm), sm),
                           d, views);
  operation_plan& op = p.detail.operation;
  kernel_placement alone{.block = op.block, .count = 1};
  alone.slots[0] = {op.memory.needs, 0, op.memory.needs.least_stages};
  place_memory(alone);
  op.memory = alone.slots[0];
  return p;
}

}  // namespace mathdx::detail
