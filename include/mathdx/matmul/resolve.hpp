// Fills in the defaults that are the same on every architecture.
#pragma once

#include <mathdx/kernel/common_keys.hpp>
#include <mathdx/matmul/mma/tiling.hpp>
#include <mathdx/matmul/operands.hpp>
#include <mathdx/matmul/wgmma/tiling.hpp>

namespace mathdx::detail {

// Registers that a thread needs beside its accumulator. ptxas starts those of WGMMA at the 24th, and keeps the last
// two.
inline constexpr int working_registers = 26;

// fp8 tensor cores keep fewer bits than f32, so short partial results are added up by ordinary instructions.
constexpr bool promotes_partials(const descriptor& d) {
  return is_fp8(d.precision.a) && is_fp8(d.precision.b) && !d.fast_accumulation.value;
}

// A pipeline may multiply one A by two B, each into an accumulator of its own.
constexpr int b_operands_of(const descriptor& d) { return d.b_operands.value == 2 ? 2 : 1; }

constexpr number tile_registers(const descriptor& d) {
  const mnk<int> stage = stage_of(d);
  return static_cast<number>(stage.m) * stage.n * b_operands_of(d) * accumulator_format(d).bytes() / 4;
}

// A form whose two warpgroups are consumers of their own, of its upper and its lower half.
constexpr bool is_stacked(const descriptor& d) {
  return has_forms(d) && d.schedule.value == cooperative && d.block_size.value == warpgroup_threads;
}

// Zero if WGMMA cannot compute the tile.
constexpr int suggested_warpgroups(const descriptor& d) {
  const int row = wgmma_row(d);
  if (row == no_instruction) return 0;
  const int m = stage_of(d).m;
  const swizzle b = suggested_swizzle(d, operand::b);
  const auto can_use = [&](int warpgroups) {
    return wgmma_grid(instructions[row], m, b, warpgroups, d.whole_rows).m != 0;
  };
  const number per_thread = tile_registers(d) / warpgroup_threads * (d.precision.a == tf32x3 ? 3 : 2) / 2;
  if (d.schedule.value == ping_pong && per_thread <= 192 && can_use(1)) return 1;
  // A second warpgroup keeps the tensor cores busy while the first one waits.
  if (m % 128 == 0 && per_thread <= 256 && can_use(2)) return 2;
  for (int warpgroups = 1; warpgroups <= 3; ++warpgroups) {
    if (per_thread <= 128 * warpgroups - (warpgroups == 3 ? 32 : 0) && can_use(warpgroups)) return warpgroups;
  }
  return can_use(2) ? 2 : 0;
}

// How many equal groups of a block's threads have a per_block product each.
constexpr int groups_of(const descriptor& d) {
  return d.products_per_block.given() ? static_cast<int>(d.products_per_block.value) : 1;
}

// The blocks of 16 by 8 that a tile's warps have time for, idle ones included.
constexpr int padded_blocks(const descriptor& d, int threads) {
  const tiling tiles = mma_tiling(tile_of(d).m, tile_of(d).n, threads, false);
  return tiles.rows.blocks * tiles.cols.blocks * (threads / warp_threads);
}

constexpr int suggested_group_size(const descriptor& d) {
  if (has_forms(d)) return static_cast<int>(d.block_size.value);
  if (const int warpgroups = suggested_warpgroups(d)) return warpgroups * warpgroup_threads;
  // Enough threads to copy the operands quickly, but not so many that each loads more than it multiplies.
  const number registers = tile_registers(d);
  if (d.whole_rows.value && has_tensor_cores(d)) return warp_threads * clamped(ceil_div(stage_of(d).m, 16), 1, 8);
  int threads = warp_threads;
  if (d.with_pipeline.value || d.pipeline_depth.given()) {
    while (threads < warpgroup_threads && registers > 8LL * threads) threads *= 2;
    return registers > 32LL * threads ? 2 * threads : threads;
  }
  while (threads < 2 * warpgroup_threads && registers > (threads < warpgroup_threads ? 32LL : 64LL) * threads)
    threads *= 2;
  // Shared memory limits the blocks of a multiprocessor, which needs a dozen warps to hide their waits.
  const number operand_bytes =
      d.size.k * (d.size.m * format_of(d, operand::a).bytes() + d.size.n * format_of(d, operand::b).bytes());
  while (threads < 2 * warpgroup_threads && operand_bytes > 512LL * threads && registers >= 16LL * threads)
    threads *= 2;
  // Fewer warps may divide the tile better.
  const bool may_halve = has_tensor_cores(d) && threads > warp_threads && registers <= 32LL * threads;
  return may_halve && 5 * padded_blocks(d, threads / 2) < 4 * padded_blocks(d, threads) ? threads / 2 : threads;
}

constexpr int suggested_block_size(const descriptor& d) {
  if (d.execution.value != per_block) {
    return d.products_per_block.given() ? groups_of(d) * (d.execution.value == per_warp ? warp_threads : 1)
                                        : warpgroup_threads;
  }
  if (groups_of(d) > max_groups_with_barriers) return groups_of(d) * warp_threads;
  const int most = max_block_threads / groups_of(d) / warp_threads * warp_threads;
  return groups_of(d) * lesser(suggested_group_size(d), most);
}

constexpr xyz<number> block_dim_of(const descriptor& d) {
  return block_dim_or(d, gives_block_dim(d) ? 0 : suggested_block_size(d));
}

// Only values change. Keys stay absent or suggested, so that the result still merges as the user wrote it.
constexpr descriptor resolve(descriptor d, xyz<number> block_dim) {
  const auto fill = []<class Key, class F>(Key& key, F of) {
    if (!key.given()) static_cast<abc<typename Key::element_type>&>(key) = for_operands(of);
  };
  const auto value_bytes = [&](operand which) -> number { return format_of(d, which).bytes(); };
  if (!d.data_type.given()) d.data_type.value = is_complex(d) ? data_type::complex : data_type::real;
  if (d.transpose_mode.given() && is_complex(d)) {
    d.conjugate.a =
        is_complex(d, operand::a) && (d.transpose_mode.a == conj_transposed || (d.conjugate.given() && d.conjugate.a));
    d.conjugate.b =
        is_complex(d, operand::b) && (d.transpose_mode.b == conj_transposed || (d.conjugate.given() && d.conjugate.b));
  }
  fill(d.arrangement, [&](operand which) { return arrangement_of(d, which); });
  if (!d.transpose_mode.given()) {
    const auto mode = [](arrangement order, bool conjugated) {
      if (order == col_major) return non_transposed;
      return conjugated ? conj_transposed : transposed;
    };
    d.transpose_mode.a = mode(d.arrangement.a, d.conjugate.a);
    d.transpose_mode.b = mode(d.arrangement.b, d.conjugate.b);
  }
  fill(d.leading_dimension, [&](operand which) -> number {
    if (d.leading_dimension.state == presence::suggested) return suggested_leading_dimension(d, which);
    return extents_of(tile_of(d), which).along(d.arrangement[which]);
  });
  fill(d.shared_leading_dimension, [&](operand which) -> number {
    if (d.shared_leading_dimension.state == presence::suggested) return suggested_leading_dimension(d, which);
    return d.leading_dimension[which];
  });
  fill(d.alignment, value_bytes);
  fill(d.global_memory_alignment, value_bytes);
  static_cast<xyz<number>&>(d.block_dim) = block_dim;
  d.block_size.value = d.block_dim.x * d.block_dim.y * d.block_dim.z;
  if (!d.enable_input_streaming.given()) d.enable_input_streaming.value = d.with_pipeline.value;
  if (!d.cluster.given()) static_cast<mn<number>&>(d.cluster) = {0, 0};
  if (!d.split_k.given()) d.split_k.value = 0;
  if (!d.b_operands.given()) d.b_operands.value = 1;
  return d;
}

constexpr descriptor resolve(const descriptor& d) { return resolve(d, block_dim_of(d)); }

}  // namespace mathdx::detail
