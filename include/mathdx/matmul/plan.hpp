// From a descriptor and an architecture to the instruction, tiling, threads, registers and shared memory.
#pragma once

#include <mathdx/matmul/shared_plan.hpp>

namespace mathdx {
namespace detail {

// All that the code which multiplies needs to know. Products with equal kernels share their instantiations.
struct math_plan {
  mnk<int> size{};  // of the operands in shared memory
  abc<format> formats{};
  format sum{};
  ab<bool> conjugate{};
  bool promote = false;
  int mma = no_instruction;    // rows of the instruction table
  int wgmma = no_instruction;  // serves suggested layouts; mma serves the rest
  int wgmma_n = 0;
  tiling tiles{};
};

// The threads that share one product.
struct group_plan {
  execution_scope scope = per_block;
  int threads = 1;
  int teams = 1;       // groups in a block: its products, or a pipeline's teams
  bool exact = false;  // the block is one-dimensional, and of the planned size
  bool pipelined = false;
  bool stores_by_tma = false;
};

// A pipeline on sm_90a moves registers from its producer to the threads that compute. With fewer than these, its
// gathering path would spill.
inline constexpr int producer_registers = 56;

}  // namespace detail

struct plan {
  architecture sm = sm_70;
  mathdx::instruction instruction{};  // with suggested layouts
  mn<int> warps{};                    // how the working warps cut the tile
  int threads = 0;                    // that share one product
  int launch_threads = 0;
  int stages = 0;  // zero without a pipeline or queues
  long long shared_bytes = 0;
  long long accumulator_registers = 0;
  long long registers_needed = 0;
  int registers_available = 0;

  struct {
    detail::math_plan math;
    detail::group_plan group;
    detail::shared_plan shared;
    bool tma = false;
    bool moves_registers = false;
  } detail{};
};

namespace detail {

constexpr long long sum_registers(const tiling& tiles, format sum) {
  return static_cast<long long>(tiles.rows.values()) * tiles.cols.values() * sum.bytes() / 4;
}

// Promoted sums pass through a second accumulator, so the instruction narrows until both fit.
constexpr int promoted_wgmma_n(const instruction& op, int cols, long long spare_registers) {
  for (int n = cols; n > 8; n -= 8) {
    if (cols % n == 0 && wgmma_takes_n(op, n) && n / 2 <= spare_registers) return n;
  }
  return 8;
}

// Fewer warpgroups than the block has are used where only they divide the tile.
constexpr bool plan_wgmma(const descriptor& d, int threads, int registers, math_plan& math) {
  const instruction& op = instructions[wgmma_row(d)];
  if (math.size.k < op.k) return false;
  for (int warpgroups = threads / warpgroup_threads; warpgroups > 0; --warpgroups) {
    const mn<int> grid = wgmma_grid(op, math.size.m, suggested_swizzle(d, operand::b), warpgroups, d.whole_rows);
    if (grid.m == 0) continue;
    const tiling tiles = tensor_core_tiling(math.size.m, math.size.n, 4 * grid.m, grid.n);
    const long long spare = registers - working_registers - b_operands_of(d) * sum_registers(tiles, math.sum);
    if (spare < (math.promote ? 4 : 0)) return false;
    math.wgmma = wgmma_row(d);
    math.wgmma_n = math.promote ? promoted_wgmma_n(op, math.size.n / grid.n, spare) : math.size.n / grid.n;
    math.tiles = tiles;
    return true;
  }
  return false;
}

constexpr math_plan plan_math(const descriptor& d, architecture sm, int threads, int registers) {
  math_plan math{stage_of(d), for_operands([&](operand which) { return format_of(d, which); }), sum_format(d),
                 d.conjugate};
  const auto [m, n, k] = math.size;
  if (threads >= warp_threads) math.mma = find_instruction(instruction_family::mma, d.precision, sm);
  if (math.mma == no_instruction) {
    const auto run = [&](operand which, arrangement contiguous) {
      return suggested_swizzle(d, which).order == contiguous ? max_vector_bytes / math.formats[which].bytes() : 1;
    };
    math.tiles = fma_tiling(m, n, threads, {run(operand::a, col_major), run(operand::b, row_major)}, d.whole_rows);
  } else {
    math.promote = promotes_sums(d);
    if (sm != sm_90a || wgmma_row(d) == no_instruction || !plan_wgmma(d, threads, registers, math)) {
      math.tiles = mma_tiling(m, n, threads, d.whole_rows);
    }
  }
  math.tiles.rows.extent = tile_of(d).m;
  math.tiles.cols.extent = tile_of(d).n;
  return math;
}

constexpr group_plan plan_group(const descriptor& d, architecture sm) {
  const int block = static_cast<int>(d.block_size.value);
  if (d.with_pipeline.value)
    return {per_block, block, sm == sm_90a && d.schedule.value == ping_pong ? 2 : 1, true, true};
  const int threads = d.execution.value == per_block ? block : d.execution.value == per_warp ? warp_threads : 1;
  return {d.execution, threads, block / threads, d.static_block_dim.value && d.block_dim.x == block, false};
}

constexpr instruction instruction_of(const math_plan& math) {
  if (math.mma == no_instruction) {
    return {instruction_family::fma, math.formats.a.part, math.formats.b.part, math.sum.part};
  }
  if (math.wgmma == no_instruction) return instructions[math.mma];
  instruction op = instructions[math.wgmma];
  op.n = math.wgmma_n;
  return op;
}

// Needs a size and leading dimensions below 2^24, a precision and a block of 1 to 1024 threads. The result may ask
// for more registers or shared memory than there is, which the rules report.
constexpr plan make_plan(const descriptor& described, architecture sm) {
  const descriptor d = resolve(described);
  plan p{.sm = sm};
  auto& [math, group, shared, tma, moves_registers] = p.detail;
  group = plan_group(d, sm);
  tma = group.pipelined && sm == sm_90a;
  const int computing = group.threads * group.teams;
  p.threads = group.threads;
  p.launch_threads = tma ? round_up(computing, warp_threads) + warpgroup_threads : static_cast<int>(d.block_size.value);
  p.registers_available = registers_per_thread(p.launch_threads);
  moves_registers = tma && computing % warpgroup_threads == 0 && computing > warpgroup_threads;
  if (moves_registers) {
    const int warpgroups = computing / warpgroup_threads;
    p.registers_available += (p.registers_available - producer_registers) / warpgroups / 8 * 8;
  }

  math = plan_math(d, sm, group.threads, p.registers_available);
  p.instruction = instruction_of(math);
  p.warps = {math.tiles.rows.warps, math.tiles.cols.warps};
  p.accumulator_registers = b_operands_of(d) * sum_registers(math.tiles, math.sum);
  p.registers_needed = p.accumulator_registers + working_registers + (math.promote ? math.wgmma_n / 2 : 0);

  const bool stores_by_tma = tma && math.mma != no_instruction && !math.sum.complex;
  if (group.pipelined) {
    shared = place_stages(d, sm, stores_by_tma ? group.teams * math.tiles.warps() : 0);
  } else {
    shared = has_queues(d) ? place_queues(d) : place_tensors(d);
  }
  group.stores_by_tma = shared.store_buffers > 0;
  p.stages = group.pipelined || has_queues(d) ? shared.slices : 0;
  p.shared_bytes = shared.total;
  return p;
}

}  // namespace detail
}  // namespace mathdx
