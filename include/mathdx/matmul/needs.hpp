// What a product asks of its kernel.
#pragma once

#include <mathdx/kernel/group_plan.hpp>
#include <mathdx/matmul/forms.hpp>
#include <mathdx/matmul/math_plan.hpp>
#include <mathdx/matmul/shared_plan.hpp>

namespace mathdx::detail {

// Two consumers need a producer that runs ahead of both.
constexpr int consumers_of(const descriptor& d, architecture sm) {
  return (d.schedule.value == ping_pong || is_stacked(d)) && loader_on(sm) == loader_kind::by_tma ? 2 : 1;
}

constexpr thread_needs threads_of_product(const descriptor& described, architecture sm) {
  const descriptor d = with_tile(described, sm);
  return {.block_dim = block_dim_of(d),
          .is_given = gives_block_dim(d),
          .is_implied = d.products_per_block.given() && d.execution.value != per_block,
          .is_exact = d.static_block_dim,
          .is_pipelined = d.with_pipeline,
          .consumers = consumers_of(d, sm),
          .producer = d.with_pipeline.value && loader_on(sm) == loader_kind::by_tma,
          .producer_registers = pipeline_producer_registers,
          .groups = d.execution.value == per_block ? groups_of(d) : 1,
          .cluster_blocks = d.cluster.given() ? static_cast<int>(d.cluster.m * d.cluster.n) : 1,
          .is_alone = has_forms(d)};
}

constexpr descriptor in_block(const descriptor& d, const block_plan& block) {
  if (has_forms(d)) return with_tile(d, block.sm);
  return block_dim_of(d) == block.dim ? d : with_block_dim(d, block.dim);
}

constexpr descriptor resolve_in(const descriptor& d, const block_plan& block) {
  return resolve(in_block(d, block), block.dim);
}

// `d` is resolved, in the block.
constexpr memory_needs memory_of_product(const descriptor& d, const block_plan& block) {
  const shared_plan shared = plan_tensors(d);
  const number skipped = shared.alignment - max_vector_bytes;
  const auto depth = static_cast<int>(d.pipeline_depth.value);
  const number slices = products_per_block(d);
  if (has_queues(d))
    return {skipped + slices * 2 * queue_barrier_bytes(depth), slices * shared.slice_bytes, depth, depth};
  if (!d.with_pipeline.value) return {skipped + slices * shared.slice_bytes};

  memory_needs needs{skipped + pipeline_barrier_bytes(has_forms(d)), shared.slice_bytes, depth, depth};
  const bool by_tma = loader_on(block.sm) == loader_kind::by_tma;
  if (!d.pipeline_depth.given()) {
    // Without cp.async a second stage only saves a barrier.
    needs.least_stages = has(block.sm, capability::cp_async) ? 2 : 1;
    needs.most_stages = (by_tma ? 8 : 4) * (has_forms(d) ? 2 : 1);
  }
  if (!by_tma || is_complex(d)) return needs;
  const math_plan math = plan_math(d, block.sm, block.threads, block.registers);
  if (math.mma == no_instruction || math.swaps) return needs;
  needs.buffer_bytes = number{consumers_of(d, block.sm)} * math.tiles.warps() * store_buffer_bytes;
  const number whole_tile = ceil_div(d.size.m * d.size.n * math.formats.c.bytes(), needs.buffer_bytes);
  needs.most_buffers = has_forms(d) ? 1 : static_cast<int>(lesser<number>(whole_tile, 4));
  if (has_forms(d)) needs.buffer_bytes *= form_store_buffers;
  return needs;
}

}  // namespace mathdx::detail
