// Whether a queue's descriptor is valid.
#pragma once

#include <mathdx/core/fault.hpp>
#include <mathdx/queue/plan.hpp>

namespace mathdx::detail {

inline constexpr number max_queue_extent = 1 << 15;
inline constexpr number least_producer_registers = 24, most_producer_registers = 120;

constexpr void check_queue_tile(const queue_descriptor& d, fault_list& faults) {
  check_given(d.size, "{64, 128}", faults);
  check_given(d.precision, "bf16", faults);
  check_named(static_cast<int>(d.precision.value) < precision_count, {d.precision}, faults);
  check_named(d.arrangement.value <= col_major, {d.arrangement}, faults);
  if (d.data_type.value != data_type::real && d.data_type.value != data_type::complex)
    faults.add({"value", {d.data_type}, "a queue holds one kind of value, so 'data_type' is real or complex"});
  if (d.precision.value == tf32x3)
    faults.add({"precision", {d.precision}, "tf32x3 is a way to multiply floats; a queue of them has f32", {}, "f32"});
  const number extents[] = {d.size.m, d.size.n};
  for (int i = 0; i < 2 && d.size.given(); ++i) {
    if (extents[i] >= 1 && extents[i] <= max_queue_extent) continue;
    faults.add({"size",
                {d.size, i},
                "the tile has %0 %1, but must have from 1 to %2",
                {extents[i], i == 0 ? "rows" : "columns", max_queue_extent}});
  }
}

constexpr void check_producer_registers(const queue_descriptor& d, fault_list& faults) {
  if (!d.producer_registers.given()) return;
  const number given = d.producer_registers.value;
  const number nearest = round_up(clamped(given, least_producer_registers, most_producer_registers), 8);
  if (!d.producer.value) {
    faults.add({"queue", {d.producer_registers}, "'producer_registers' needs '.producer = true'"});
  } else if (given != nearest) {
    faults.add({"queue",
                {d.producer_registers, 0},
                "producer_registers is %0, but must be a multiple of 8 from %1 to %2",
                {given, least_producer_registers, most_producer_registers},
                nearest});
  }
}

// Each block of a cluster loads an equal share of the tile by TMA, and a share starts on a period of the swizzle.
constexpr void check_queue_cluster(const queue_descriptor& d, fault_list& faults) {
  if (!d.cluster.given() || d.cluster.value == 1) return;
  const stage_format stage = stage_of(d);
  const bool by_rows = stage.layout.order == row_major;
  if (d.output.value) {
    faults.add({"cluster", {d.cluster}, "a cluster shares what it loads, so a queue of outputs takes no 'cluster'"});
  } else if (d.cluster.value != 2 && d.cluster.value != 4) {
    faults.add({"cluster", {d.cluster, 0}, "cluster is %0, but must be 1, 2 or 4", {d.cluster.value}});
  } else if (!stage.starts_aligned()) {
    faults.add({"cluster",
                {d.size, by_rows ? 1 : 0},
                "blocks share a tile by TMA, so each of its %0 must be a multiple of 16 bytes",
                {by_rows ? "rows" : "columns"}});
  } else if (const number unit = 8 * d.cluster.value * boxes_in(stage.layout); stage.layout.outer_count() % unit != 0) {
    const number outer = by_rows ? d.size.m : d.size.n;
    faults.add({"cluster",
                {d.size, by_rows ? 0 : 1},
                "the %0 blocks of the cluster load equal shares of the tile's %1 %2, which must be a multiple of %3",
                {d.cluster.value, outer, by_rows ? "rows" : "columns", unit}});
  }
}

constexpr fault_list find_key_faults(const queue_descriptor& d) {
  fault_list faults;
  check_queue_tile(d, faults);
  check_range("queue", d.depth, 1, max_pipeline_depth, faults);
  if (faults.empty()) check_range("queue", d.least_depth, 1, depth_of(d), faults);
  check_range("block-dim", d.block_size, 1, max_block_threads, faults);
  check_producer_registers(d, faults);
  if (faults.empty()) check_queue_cluster(d, faults);
  return faults;
}

constexpr void check_queue_fit(const queue_descriptor& d, const kernel_placement& placed, int index,
                               fault_list& faults) {
  const block_plan& block = placed.block;
  const number bytes = placed.slots[index].bytes();
  const bool leads = threads_of_queue(d, block.sm).leads_block;
  const key_place key = d.producer.value ? key_place{d.producer} : key_place{d.cluster};
  if (bytes > shared_memory_limit(block.sm)) {
    faults.add(
        {"shared-memory",
         {d.size},
         "the queue needs %0 bytes of shared memory (%1 stages of %2) and %3 has %4",
         {bytes, least_depth_of(d), stage_of(d).layout.bytes(), name_of(block.sm), shared_memory_limit(block.sm)}});
  } else if (leads && (block.dim.x != block.threads || block.threads % warp_threads != 0)) {
    faults.add({"block-dim",
                key,
                "'%0' needs a block of one dimension and whole warps, but it is %1 x %2 x %3; use '.block_size = %4'",
                {key.key, block.dim.x, block.dim.y, block.dim.z, round_up(block.threads, warp_threads)}});
  } else if (d.producer.value && block.launch_threads > max_block_threads) {
    faults.add({"block-dim",
                key,
                "on %0 the kernel launches %1 threads (%2 that compute + 128 that load), but a block has at most 1024",
                {name_of(block.sm), block.launch_threads, block.threads}});
  }
}

constexpr fault_list find_faults(const queue_descriptor& d, architecture sm) {
  fault_list faults = find_key_faults(d);
  if (faults.empty()) check_queue_fit(d, place_all(sm, d), 0, faults);
  return faults;
}

}  // namespace mathdx::detail
