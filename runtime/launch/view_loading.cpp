#include "view_loading.hpp"

#include <algorithm>

#include "operands.hpp"
#include "overlap.hpp"
#include "validate.hpp"

namespace mathdx::detail {
namespace {

// Whether every run of `length` values along the stored matrix's order starts on `bits`.
bool has_aligned_runs(const raw_matrix& stored, long long bits) {
  const matrix_view<char>& m = stored.view;
  const auto fits = [&](long long stride) { return stride * stored.value_bits() % bits == 0; };
  return reinterpret_cast<std::uintptr_t>(m.data) % (bits / 8) == 0 && (outer_extent(m) == 1 || fits(m.ld)) &&
         (!is_batched(m) || fits(m.batch_stride));
}

// What keeps `length` neighbours in the stage from being neighbours in memory, or null.
const char* obstacle_to_runs(const view_state& view, arrangement order, int length, bool starts_anywhere) {
  if (view.stored.view.arrangement != order) return "this precision needs it contiguous along k; store it so";
  if (view.stored.is_planar) return "it is planar";
  if (starts_anywhere && order == col_major) return "groups stream only from an A that is row_major";
  for (int i = 0; i < view.map_count; ++i) {
    const map_kind kind = view.maps[i].kind;
    if (kind == map_kind::patches) {
      if (view.patches.channels % length != 0) return "its channels do not fill whole vectors of 16 bytes; pad them";
    } else if (order == row_major ? maps_cols(kind) : maps_rows(kind)) {
      return "it is gathered or paged along its contiguous direction; store it in the other arrangement";
    }
  }
  return nullptr;
}

bool has_patch_boxes(const view_state& view, const stage_format& stage) {
  const patch_geometry& of = view.patches;
  // What a tensor map of four dimensions can hold.
  const auto fits = [](int filter, int stride, int padding, int dilation) {
    const long long reach = (filter - 1LL) * dilation;
    return stride <= 8 && padding <= 127 && reach <= 255 && padding - reach >= -128;
  };
  return view.map_count == 1 && view.batch_count == 1 && !stage.kind.complex && stage.raw_bits == 0 &&
         of.channels % stage.layout.panel_values() == 0 &&
         view.cols % (stage.layout.panels() * stage.layout.panel_values()) == 0 &&
         fits(of.filter.rows, of.stride.rows, of.padding.rows, of.dilation.rows) &&
         fits(of.filter.cols, of.stride.cols, of.padding.cols, of.dilation.cols);
}

// `loader` is the fastest that the kernel has. A group of rows `starts_anywhere`.
way_of_loading fastest_way(const view_state& view, const stage_format& stage, loader_kind loader,
                           const block_plan& block, bool starts_anywhere) {
  const raw_matrix& stored = view.stored;
  if (is_empty(stored.view) || is_empty(view.shape().view)) return {load_way::nothing};
  const int length = 8 * max_vector_bytes / stage.value_bits();
  const arrangement order = stage.layout.order;
  if (const char* const cause = obstacle_to_runs(view, order, length, starts_anywhere))
    return {load_way::elements, cause};
  if (stage.raw_bits == 0 && !stage.starts_aligned()) return {load_way::elements, "its tile does not end on 16 bytes"};

  const bool decodes =
      stage.raw_bits == 0 && (view.is_coded || view.has_zeros || (view.is_scaled() && stage.factors.pieces == 0));
  const bool is_verbatim = !decodes && (stage.raw_bits != 0 || stored.kind == stage.kind);
  const bool is_aligned = has_aligned_runs(stored, 8LL * max_vector_bytes);
  if (loader == loader_kind::by_tma && !decodes && is_aligned) {
    stage_format in_tma = stage;
    if (stage.raw_bits != 0) in_tma.kind = stored.kind;
    if (is_direct(in_bytes(stored), in_tma, loader)) {
      if (view.map_count == 0) return {load_way::boxes};
      if (view.has_patches() && has_patch_boxes(view, stage)) return {load_way::patch_boxes};
    }
  }
  const bool has_short_lines = outer_extent(stored.view) == 1 || stored.view.ld <= 8LL * UINT_MAX / stored.value_bits();
  if (is_verbatim && is_aligned && has_short_lines && (view.map_count > 0 || loader != loader_kind::by_tma) &&
      has(block.sm, capability::cp_async)) {
    if (loader == loader_kind::by_tma || block.threads % warp_threads == 0) return {load_way::copies};
    return {load_way::elements, "whole warps copy a view; give the product a block_size that is a multiple of 32"};
  }

  const int run_bits = lesser(length * stored.value_bits(), 8 * max_vector_bytes);
  const long long inner = order == row_major ? view.cols : view.rows;
  if (stage.raw_bits != 0 || !may_load_runs(stored.value_bits(), stage.kind) || inner % length != 0 ||
      !has_aligned_runs(stored, run_bits))
    return {load_way::elements, stage.kind.part == tf32x3
                                    ? "tf32x3 splits each of its values"
                                    : "its rows or columns are not whole vectors of 16 bytes, on 16 bytes"};
  return {load_way::runs};
}

way_of_loading beside_wgmma(way_of_loading chosen, format kind) {
  if (chosen.way != load_way::runs) return chosen;
  chosen.slowed_by =
      kind.complex || bytes_of(kind.part) != 2
          ? "WGMMA keeps its speed where the view holds the product's precision, with no zeros, and with scales only "
            "if that is fp8"
          : "WGMMA keeps its speed where the view holds the product's precision and has no scales; or where one input "
            "has 4 or 8 bits that are contiguous and unmapped along k, with scales that serve a multiple of 16 along "
            "k, in a pipeline with no 'size' or step function, whose forms are all cooperative and span 128 of that "
            "input";
  return chosen;
}

}  // namespace

view_state loaded_view(const pipeline_state& p, int input) {
  if (is_view(p, input)) return with_views(p).views[input];
  const raw_matrix& plain = p.direct_inputs ? p.inputs[input].direct : p.inputs[input].given;
  view_state made;
  made.rows = plain.view.rows;
  made.cols = plain.view.cols;
  made.batch_count = plain.view.batch_count;
  made.stored = plain;
  return made;
}

way_of_loading choose_way(const pipeline_state& p, int input, const operation_plan& op) {
  const bool has_groups = input == 0 && p.inputs[0].given.view.row_offsets != nullptr;
  const way_of_loading chosen = fastest_way(loaded_view(p, input), op.inputs[input], op.loader, op.block, has_groups);
  return op.unit == instruction_family::wgmma ? beside_wgmma(chosen, op.inputs[input].kind) : chosen;
}

way_of_loading choose_way(const argument& given, const kernel_facts& kernel) {
  const view_state& view = static_cast<const viewed_source*>(given.source)->view;
  const way_of_loading chosen = fastest_way(view, given.stage, loader_kind::by_threads, kernel.block(), false);
  // Unlike a pipeline's input, a source need not have the descriptor's arrangement.
  const arrangement order = given.stage.layout.order;
  if (chosen.way == load_way::elements && view.stored.view.arrangement != order) {
    return {chosen.way, order == row_major ? "the queue's tiles are row_major; store it so"
                                           : "the queue's tiles are col_major; store it so"};
  }
  // A source names its stage, and serves any product whose queue has that one.
  const auto feeds_wgmma = [&](const operation_plan& op) {
    if (given.source_of == source_role::other) return op.unit == instruction_family::wgmma && !op.is_pipelined();
    const stage_format& own = op.inputs[given.source_of == source_role::a ? 0 : 1];
    return op.unit == instruction_family::wgmma && !op.is_pipelined() && op.memory.stages > 0 &&
           own.layout == given.stage.layout && own.kind == given.stage.kind;
  };
  return std::ranges::any_of(kernel.operations, feeds_wgmma) ? beside_wgmma(chosen, given.stage.kind) : chosen;
}

double repeats_in(const view_state& view) {
  const auto values = [](const auto& m) { return static_cast<double>(m.rows) * static_cast<double>(m.cols); };
  return view.has_patches() ? greater(values(view) / greater(values(view.stored.view), 1.0), 1.0) : 1;
}

bool can_share_rows(const view_state& view, const stage_format& stage, const input_loading& loading) {
  const int rows = loading.shape.panel_chunks >> widest_line_shift;
  return loading.way == load_way::copies && loading.shape.line_shift == widest_line_shift &&
         (rows == most_shared_rows || 2 * rows == most_shared_rows) &&
         view.cols * stage.value_bits() % (8LL * max_vector_bytes) == 0;
}

}  // namespace mathdx::detail
