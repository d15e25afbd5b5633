// Where a product's tensors, or a pipeline's stages, lie in shared memory.
#pragma once

#include <mathdx/matmul/resolve.hpp>

namespace mathdx::detail {

// Offsets count from a base that the kernel rounds up to `alignment`.
struct shared_plan {
  abc<number> bytes{};     // of each tensor; zero where there is none
  abc<number> offset{};    // within a slice
  number slice_bytes = 0;  // one product's tensors, or one stage
  int slices = 1;          // products per block, or stages
  int store_buffers = 0;   // for each computing warp, to pass C to TMA
  number store_offset = 0;
  number barrier_offset = 0;
  int alignment = max_vector_bytes;
  number total = 0;  // with the most that rounding up can skip
};

inline constexpr int store_buffer_bytes = 2048;
inline constexpr int max_pipeline_depth = 16;
// A full and an empty barrier for each stage, then the teams' turns and flags.
inline constexpr int barrier_bytes = 2 * max_pipeline_depth * 8 + 32;

// Per thread no instruction gains from a swizzle, and its padding would multiply the memory.
constexpr bool shares_plain_layouts(const descriptor& d) {
  return d.leading_dimension.state != presence::absent || d.execution.value == per_thread;
}

constexpr bool is_shared(shared_tensors shared, operand which) {
  if (shared == shared_abc) return true;
  if (which == operand::c) return false;
  return shared == shared_ab || shared == (which == operand::a ? shared_a : shared_b);
}

constexpr int products_per_block(const descriptor& d) {
  if (d.execution.value == per_block) return 1;
  return static_cast<int>(d.block_size.value) / (d.execution.value == per_warp ? warp_threads : 1);
}

constexpr number plain_size(const descriptor& d, operand which) {
  return d.leading_dimension[which] * extents_of(tile_of(d), which).across(d.arrangement[which]);
}

// Descriptors here are resolved.
constexpr shared_plan place_tensors(const descriptor& d) {
  shared_plan plan;
  const auto place = [&](operand which, number& bytes, number& offset) {
    if (!is_shared(d.shared, which)) return;
    const bool plain = shares_plain_layouts(d);
    const swizzle layout = suggested_swizzle(d, which);
    const int alignment = plain ? max_vector_bytes : layout.period_bytes();
    bytes = plain ? plain_size(d, which) * layout.value_bytes : layout.bytes();
    if (which == operand::b) bytes *= b_operands_of(d);
    offset = round_up(plan.slice_bytes, alignment);
    plan.slice_bytes = offset + bytes;
    plan.alignment = greater(plan.alignment, alignment);
  };
  place(operand::a, plan.bytes.a, plan.offset.a);
  place(operand::b, plan.bytes.b, plan.offset.b);
  place(operand::c, plan.bytes.c, plan.offset.c);
  plan.slices = products_per_block(d);
  plan.slice_bytes = round_up(plan.slice_bytes, plan.slices > 1 ? plan.alignment : max_vector_bytes);
  plan.total = plan.slices * plan.slice_bytes + plan.alignment - max_vector_bytes;
  return plan;
}

// Without a pipeline, a depth gives each shared tensor that many stages, for a loop of the user's own.
constexpr bool has_queues(const descriptor& d) { return !d.with_pipeline.value && d.pipeline_depth.given(); }

constexpr int queue_barrier_bytes(int depth) { return (2 * depth + 2) * 8; }

constexpr shared_plan place_queues(const descriptor& d) {
  shared_plan plan = place_tensors(d);
  plan.alignment = greater(plan.alignment, 128);
  plan.slice_bytes = round_up(plan.slice_bytes, plan.alignment);
  plan.slices = static_cast<int>(d.pipeline_depth.value);
  plan.barrier_offset = plan.slices * plan.slice_bytes;
  plan.total = plan.barrier_offset + 2LL * queue_barrier_bytes(plan.slices) + plan.alignment - max_vector_bytes;
  return plan;
}

// `storing_warps` pass C through shared memory; none do without TMA.
constexpr shared_plan place_stages(const descriptor& d, architecture sm, int storing_warps) {
  shared_plan plan = place_tensors(d);
  plan.alignment = 1024;
  plan.slice_bytes = round_up(plan.slice_bytes, plan.alignment);
  const number fixed = plan.alignment - max_vector_bytes + barrier_bytes;
  const number room = shared_memory_limit(sm) - fixed;
  const number buffer_row = static_cast<number>(storing_warps) * store_buffer_bytes;
  // Without cp.async a second stage only saves a barrier.
  const number shallowest = sm < sm_80 ? 1 : 2;
  const number deepest = sm == sm_90a ? 8 : 4;
  plan.slices = static_cast<int>(d.pipeline_depth.given()
                                     ? d.pipeline_depth.value
                                     : clamped<number>((room - buffer_row) / plan.slice_bytes, shallowest, deepest));
  plan.store_offset = plan.slices * plan.slice_bytes;
  if (storing_warps > 0) {
    const number whole_tile = ceil_div(d.size.m * d.size.n * format_of(d, operand::c).bytes(), buffer_row);
    plan.store_buffers =
        static_cast<int>(clamped<number>((room - plan.store_offset) / buffer_row, 0, lesser<number>(whole_tile, 4)));
  }
  plan.barrier_offset = plan.store_offset + plan.store_buffers * buffer_row;
  plan.total = plan.barrier_offset + fixed;
  return plan;
}

}  // namespace mathdx::detail
