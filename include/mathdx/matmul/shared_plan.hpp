// Where a product's tensors lie in its share of shared memory, or in one stage.
#pragma once

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/layout/banks.hpp>
#include <mathdx/layout/form.hpp>
#include <mathdx/matmul/resolve.hpp>

namespace mathdx::detail {

// Offsets count from a base that the kernel rounds up to `alignment`.
struct shared_plan {
  abc<number> bytes{};     // of each tensor; zero where there is none
  abc<number> offset{};    // within a slice
  number slice_bytes = 0;  // one product's tensors, or one stage
  int alignment = max_vector_bytes;
};

// Per thread no instruction gains from a swizzle, and its padding would multiply the memory.
constexpr bool shares_plain_layouts(const descriptor& d) {
  return d.leading_dimension.state != presence::absent || d.shared_leading_dimension.state != presence::absent ||
         d.execution.value == per_thread;
}

constexpr bool is_shared(shared_tensors shared, operand which) {
  if (shared == shared_abc) return true;
  if (which == operand::c) return false;
  return shared == shared_ab || shared == (which == operand::a ? shared_a : shared_b);
}

constexpr int products_per_block(const descriptor& d) {
  if (d.execution.value == per_block) return groups_of(d);
  return static_cast<int>(d.block_size.value) / (d.execution.value == per_warp ? warp_threads : 1);
}

constexpr number plain_size(const descriptor& d, operand which) {
  return d.shared_leading_dimension[which] * extents_of(tile_of(d), which).across(d.arrangement[which]);
}

// Without a pipeline, a depth gives each shared tensor that many stages, for a loop of the user's own.
constexpr bool has_queues(const descriptor& d) { return !d.with_pipeline.value && d.pipeline_depth.given(); }

// A swizzle of several narrow panels scatters each row, which only TMA and WGMMA need.
constexpr layout_form suggested_form(const descriptor& d, operand which) {
  const swizzle panels = suggested_swizzle(d, which);
  if (d.with_pipeline.value || has_queues(d) || suggested_warpgroups(d) > 0) return swizzled_form(panels);
  // Only ldmatrix and wide values of mma.sync gain from padding between values of k.
  const int along = extents{panels.rows, panels.cols}.along(panels.order);
  const bool is_along_k = panels.order == (which == operand::a ? row_major : col_major);
  const bool is_packed =
      which != operand::c && !is_along_k && (!has_tensor_cores(d) || (panels.value_bytes < 4 && along % 8 != 0));
  // A copy into a swizzle would have to move the values of such rows one by one.
  const bool has_odd_rows = is_packed && along * panels.value_bytes % max_vector_bytes != 0;
  if (!has_odd_rows && (panels.panels() == 1 || panels.panel_bytes == bank_row_bytes)) return swizzled_form(panels);
  const int ld = is_packed ? along : padded_extent(d, which, panels.order);
  const layout_form plain{panels.rows, panels.cols, panels.order, ld, 1, max_vector_bytes, panels.value_bytes};
  // Padding must not be what makes a large tile overflow the shared memory.
  const number bytes = number{ld} * plain.across() * panels.value_bytes;
  return bytes <= greater(panels.bytes(), 32LL * 1024) ? plain : swizzled_form(panels);
}

// `d` is resolved.
constexpr shared_plan plan_tensors(const descriptor& d) {
  shared_plan plan;
  const auto place = [&](operand which, number& bytes, number& offset) {
    if (!is_shared(d.shared, which)) return;
    const bool plain = shares_plain_layouts(d);
    const layout_form layout = suggested_form(d, which);
    const int alignment = plain ? max_vector_bytes : layout.alignment;
    bytes = plain             ? plain_size(d, which) * layout.value_bytes
            : layout.swizzled ? layout.panels.bytes()
                              : number{layout.ld} * layout.across() * layout.value_bytes;
    if (which == operand::b) bytes *= b_operands_of(d);
    offset = round_up(plan.slice_bytes, alignment);
    plan.slice_bytes = offset + bytes;
    plan.alignment = greater(plan.alignment, alignment);
  };
  place(operand::a, plan.bytes.a, plan.offset.a);
  place(operand::b, plan.bytes.b, plan.offset.b);
  place(operand::c, plan.bytes.c, plan.offset.c);
  if (has_queues(d)) plan.alignment = greater(plan.alignment, 128);
  if (d.with_pipeline.value) plan.alignment = stage_alignment;
  const bool repeats = d.with_pipeline.value || has_queues(d) || products_per_block(d) > 1;
  plan.slice_bytes = round_up(plan.slice_bytes, repeats ? plan.alignment : max_vector_bytes);
  return plan;
}

}  // namespace mathdx::detail
