// A product's plan: its back end, and its part of the threads and shared memory that its kernel placed.
#pragma once

#include <mathdx/kernel/group_plan.hpp>
#include <mathdx/matmul/needs.hpp>

namespace mathdx {

struct plan {
  architecture sm = sm_70;
  mathdx::instruction instruction{};  // with suggested layouts
  mn<int> warps{};                    // how the working warps cut the tile
  int threads = 0;                    // that share one product
  int launch_threads = 0;
  int stages = 0;  // the most that a launch gives; zero without a pipeline or queues
  long long shared_bytes = 0;
  long long accumulator_registers = 0;
  long long registers_needed = 0;
  int registers_available = 0;

  struct {
    detail::math_plan math;
    detail::group_plan group;
    detail::shared_plan shared;
    detail::operation_plan operation;
  } detail{};
};

namespace detail {

constexpr operation_plan plan_operation(const descriptor& d, const math_plan& math, const shared_plan& shared) {
  operation_plan op{.tile = tile_of(d), .arrangements = d.arrangement, .output = math.formats.c, .stage = stage_of(d)};
  op.promised_alignment = for_operands([&](operand which) {
    return d.global_memory_alignment.given() ? static_cast<int>(d.global_memory_alignment[which]) : 1;
  });
  op.input_count = 1 + b_operands_of(d);
  for (int i = 0; i < op.input_count; ++i) {
    const operand which = i == 0 ? operand::a : operand::b;
    op.inputs[i] = {suggested_swizzle(d, which), stage_format_of(d, which),
                    static_cast<unsigned>(shared.offset[which] + (i == 2 ? shared.bytes.b / 2 : 0))};
  }
  op.cluster = {static_cast<int>(d.cluster.m), static_cast<int>(d.cluster.n)};
  op.split_k = static_cast<int>(d.split_k.value);
  op.whole_rows = d.whole_rows;
  op.batch_invariant = d.batch_invariant;
  op.triangle = d.triangle;
  op.mantissa_bits = static_cast<int>(d.mantissa_bits.value);
  op.is_stacked = is_stacked(d);
  op.unit = instruction_of(math).family;
  op.promotes = math.promote;
  op.prepares_a = math.prepares_a();
  op.accumulator = math.accumulator;
  op.tiles = op.epilogue_tiles = math.swaps ? math.tiles.transposed() : math.tiles;
  return op;
}

// Needs a size and leading dimensions below 2^24, a precision and a block of 1 to 1024 threads. The result may ask
// for more registers or shared memory than there is, which the rules report.
constexpr plan make_plan(const descriptor& described, const kernel_placement& placed, int index) {
  const block_plan& block = placed.block;
  const descriptor d = resolve_in(described, block);
  plan p{.sm = block.sm, .launch_threads = block.launch_threads, .registers_available = block.registers};
  auto& [math, group, shared, operation] = p.detail;
  group = plan_group(placed, index, d.execution, products_per_block(d), consumers_of(d, block.sm));
  group.has_forms = has_forms(d);
  math = plan_math(d, block.sm, group.threads, block.registers);
  shared = plan_tensors(d);
  operation = plan_operation(d, math, shared);
  operation.loader = loader_on(block.sm);
  operation.block = block;
  operation.memory = placed.slots[index];
  operation.kernel_bytes = placed.shared_bytes();
  operation.consumers = consumers_of(d, block.sm);

  p.instruction = instruction_of(math);
  p.warps = {operation.tiles.rows.warps, operation.tiles.cols.warps};
  p.threads = group.threads;
  p.stages = operation.memory.stages;
  p.shared_bytes = operation.memory.bytes();
  p.accumulator_registers = b_operands_of(d) * registers_for(math.tiles, math.accumulator);
  p.registers_needed = p.accumulator_registers + working_registers + (math.promote ? math.wgmma_n / 2 : 0);
  return p;
}

template <int Index, auto... Ds>
struct matmul;

template <descriptor D, architecture Sm, class Views>
struct form_table;

template <>
struct family<descriptor> {
  template <int Index, auto... Ds>
  using object = matmul<Index, Ds...>;
  template <descriptor D, architecture Sm, class Views>
  using forms = form_table<D, Sm, Views>;

  static constexpr thread_needs threads(const descriptor& d, architecture sm) { return threads_of_product(d, sm); }
  static constexpr memory_needs memory(const descriptor& d, const block_plan& block) {
    return memory_of_product(resolve_in(d, block), block);
  }
  // A template, since view_plans.hpp comes later.
  template <class Views>
  static constexpr operation_plan summary(const descriptor& d, const kernel_placement& placed, int index,
                                          const Views& views) {
    const plan alone = make_plan(d, placed, index);
    return (views.changes_stages() && !has_forms(d) ? plan_with_views(alone, d, views) : alone).detail.operation;
  }
};

// Of a product that has a kernel to itself.
constexpr plan make_plan(const descriptor& described, architecture sm) {
  return make_plan(described, place_all(sm, described), 0);
}

}  // namespace detail
}  // namespace mathdx
