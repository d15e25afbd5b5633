// Chooses a back end for a product, and which thread holds which element of its accumulator.
#pragma once

#include <mathdx/matmul/fma/tiling.hpp>
#include <mathdx/matmul/resolve.hpp>

namespace mathdx::detail {

// All that the code which multiplies needs to know. Products with equal kernels share their instantiations.
struct math_plan {
  mnk<int> size{};  // of the operands in shared memory
  abc<format> formats{};
  format accumulator{};
  ab<bool> conjugate{};
  bool promote = false;
  bool splits = false;         // each float into two halves, for tf32x3
  bool swaps = false;          // the plan is for C's transpose, as B's times A's
  int mma = no_instruction;    // rows of the instruction table
  int wgmma = no_instruction;  // serves suggested layouts; mma serves the rest
  int wgmma_n = 0;
  int mantissa_bits = 0;  // of an f64 product whose warps multiply i8 digits
  tiling tiles{};         // last: Clang 22 misreads the members of a template argument that ends in padding

  constexpr bool prepares_a() const { return wgmma != no_instruction && (splits || accumulator.complex); }
  constexpr bool operator==(const math_plan&) const = default;
};

constexpr long long registers_for(const tiling& tiles, format sum) {
  return static_cast<long long>(tiles.rows.values()) * tiles.cols.values() * sum.bytes() / 4;
}

// Promoted results pass through a second accumulator, so the instruction narrows until both fit.
constexpr int promoted_wgmma_n(const instruction& op, int cols, long long spare_registers) {
  for (int n = cols; n > 8; n -= 8) {
    if (cols % n == 0 && wgmma_takes_n(op, n) && n / 2 <= spare_registers) return n;
  }
  return 8;
}

// Of the steps of a prepared A that are in flight together.
constexpr int registers_of_a(const descriptor& d) { return prepares_a(d) ? 32 : 0; }

// Fewer warpgroups than the block has are used where only they divide the tile.
constexpr bool plan_wgmma(const descriptor& d, int threads, int registers, math_plan& math) {
  const int row = wgmma_row(d);
  if (row == no_instruction || math.size.k < instructions[row].k) return false;
  // Or else later groups would not start at a warpgroup.
  if (groups_of(d) > 1 && threads % warpgroup_threads != 0) return false;
  const instruction& op = instructions[row];
  for (int warpgroups = threads / warpgroup_threads; warpgroups > 0; --warpgroups) {
    const mn<int> grid = wgmma_grid(op, math.size.m, suggested_swizzle(d, operand::b), warpgroups, d.whole_rows);
    if (grid.m == 0) continue;
    const tiling tiles = tensor_core_tiling(math.size.m, math.size.n, 4 * grid.m, grid.n);
    const long long spare =
        registers - working_registers - registers_of_a(d) - b_operands_of(d) * registers_for(tiles, math.accumulator);
    if (spare < (math.promote ? 4 : 0)) return false;
    math.wgmma = row;
    math.wgmma_n = math.promote ? promoted_wgmma_n(op, math.size.n / grid.n, spare) : math.size.n / grid.n;
    math.tiles = tiles;
    return true;
  }
  return false;
}

constexpr descriptor transposed_product(descriptor d) {
  static_cast<mnk<number>&>(d.size) = {d.size.n, d.size.m, d.size.k};
  d.size.state = presence::given;
  d.precision = {d.precision.b, d.precision.a, d.precision.c};
  d.arrangement = {flipped(d.arrangement.b), flipped(d.arrangement.a), flipped(d.arrangement.c)};
  d.transpose_mode = {};
  return d;
}

// `d` is resolved.
constexpr math_plan plan_math(const descriptor& d, architecture sm, int threads, int registers) {
  if (may_swap_operands(d) && has(sm, capability::wgmma)) {
    math_plan swapped = plan_math(transposed_product(d), sm, threads, registers);
    swapped.swaps = true;
    return swapped;
  }
  if (is_stacked(d)) {
    descriptor half = d;
    half.size.m /= 2;
    half.schedule.value = ping_pong;
    return plan_math(half, sm, threads, registers);
  }
  math_plan math{stage_of(d), for_operands([&](operand which) { return format_of(d, which); }), accumulator_format(d),
                 d.conjugate};
  const auto [m, n, k] = math.size;
  if (threads >= warp_threads) math.mma = find_instruction(instruction_family::mma, d.precision, sm);
  if (math.mma == no_instruction) {
    const auto side = [&](operand which, int extent, arrangement contiguous) {
      return fma_side{extent, math.formats[which].bytes(), suggested_swizzle(d, which).order == contiguous,
                      arrangement_of(d, operand::c) == contiguous};
    };
    const fma_side rows = side(operand::a, m, col_major);
    const fma_side cols = side(operand::b, n, row_major);
    const int slots =
        (math.formats.a.complex ? 2 : 1) * (math.formats.b.complex ? 2 : 1) * bytes_of(math.accumulator.part) / 4;
    // Not the product's own k, so that accumulators of products that differ only in it line up.
    const int typical_k = d.with_pipeline.value ? 4096 : 32;
    math.tiles = d.whole_rows.value ? fma_tiling_by_rows(rows, cols, threads)
                                    : fma_tiling(rows, cols, typical_k, threads, slots);
  } else {
    math.splits = splits_floats(d);
    math.promote = promotes_partials(d) || math.splits;
    if (!has(sm, capability::wgmma) || !plan_wgmma(d, threads, registers, math)) {
      math.tiles = mma_tiling(m, n, threads, d.whole_rows);
    }
  }
  if (!d.with_pipeline.value) math.mantissa_bits = static_cast<int>(d.mantissa_bits.value);
  math.tiles.rows.extent = tile_of(d).m;
  math.tiles.cols.extent = tile_of(d).n;
  return math;
}

constexpr instruction instruction_of(const math_plan& math) {
  if (math.mma == no_instruction) {
    return {instruction_family::fma, math.formats.a.part, math.formats.b.part, math.accumulator.part};
  }
  if (math.wgmma == no_instruction) return instructions[math.mma];
  instruction op = instructions[math.wgmma];
  op.n = math.wgmma_n;
  return op;
}

}  // namespace mathdx::detail
