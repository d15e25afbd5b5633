#include "scales.hpp"

#include <bit>

#include "../launch/validate.hpp"

namespace mathdx::detail::gemm {
namespace {

constexpr int block_extent = 128;
constexpr int least_weight_group = 32;
constexpr int all_of_k = INT32_MAX;

const char* mode_name(scale_mode mode) { return scale_mode_names[static_cast<int>(mode)]; }

void check_mode(const char* name, scale_mode mode, scale_mode other, const problem& task) {
  const format input = task.a.kind;
  if (mode == scale_mode::outer_vector && (input.bytes() != 1 || task.scale.part != f32)) {
    fail(MATHDX_GEMM_NOT_SUPPORTED, name, " is outer_vector, but needs 8-bit inputs and a scale_type of f32, not ",
         type_name(input), " and ", type_name(task.scale));
  }
  if (has_blocks(mode) && !is_fp8(input.part))
    fail(MATHDX_GEMM_NOT_SUPPORTED, name, " is ", mode_name(mode), ", but needs fp8 inputs, not ", type_name(input));
  if (mode == scale_mode::scalar && has_blocks(other)) {
    fail(MATHDX_GEMM_NOT_SUPPORTED, name, " is scalar, but beside ", mode_name(other),
         " it must be one of outer_vector, vector_128, block_128x128");
  }
}

void resolve_weights(const operation& op, problem& task) {
  const std::int64_t size = op.weight_group_size.integer;
  task.zero_points = op.zero_points.integer != 0;
  if (!task.has_weights()) {
    if (size == 0 && !task.zero_points) return;
    refuse(size != 0 ? "weight_group_size" : "zero_points", " is set, but needs a 4-bit B, not ",
           type_name(task.b.kind));
  }
  const bool is_whole = size >= task.b.view.rows && size > 0;
  if (!is_whole && (size < least_weight_group || !std::has_single_bit(static_cast<std::uint64_t>(size)))) {
    fail(MATHDX_GEMM_NOT_SUPPORTED, "weight_group_size is ", size, ", but a 4-bit B has kernels for 32, 64, 128 and ",
         "larger powers of two, and for all of k, which is ", task.b.view.rows);
  }
  task.weight_group_size = static_cast<int>(size);
  if (task.zero_points && task.weights == MATHDX_GEMM_E2M1)
    fail(MATHDX_GEMM_NOT_SUPPORTED, "zero_points is 1, but where B is e2m1 it must be 0");
  if (const matrix_view<char>& b = task.b.view; b.ld % 2 != 0 || b.batch_stride % 2 != 0) {
    refuse("B has an ld of ", b.ld, " and a batch stride of ", b.batch_stride,
           ", but two of its values share a byte, so both must be even");
  }
}

// A view is never repacked.
void require_along_k(const raw_matrix& matrix, const char* name, arrangement order) {
  if (matrix.view.arrangement == order || is_empty(matrix.view)) return;
  fail(MATHDX_GEMM_NOT_SUPPORTED, "op(", name, ") is ", order_names[static_cast<int>(matrix.view.arrangement)],
       ", but an input with scales along k must be contiguous along k; store it in the other order");
}

bool is_multiple(int extent, int of) { return extent == all_of_k || extent % of == 0; }

}  // namespace

void resolve_scales(const operation& op, problem& task) {
  task.modes = {static_cast<scale_mode>(op.a_scale_mode.integer), static_cast<scale_mode>(op.b_scale_mode.integer)};
  check_mode("a_scale_mode", task.modes.a, task.modes.b, task);
  check_mode("b_scale_mode", task.modes.b, task.modes.a, task);
  resolve_weights(op, task);
  if (!task.has_views()) return;
  if (task.is_pedantic()) {
    fail(MATHDX_GEMM_NOT_SUPPORTED, "compute_type is ", compute_names[static_cast<int>(task.computes)],
         ", but scales along k have no pedantic kernel; use f32");
  }
  if (!task.has_weights()) require_along_k(task.a, "A", row_major);
  require_along_k(task.b, "B", col_major);
}

ab<extents> scale_blocks(const problem& task) {
  if (task.has_weights())
    return {{}, {task.weight_group_size >= task.b.view.rows ? all_of_k : task.weight_group_size, 1}};
  // By scale_mode, for A.
  constexpr extents blocks[] = {{}, {1, all_of_k}, {1, block_extent}, {block_extent, block_extent}};
  const extents of_b = blocks[static_cast<int>(task.modes.b)];
  return {blocks[static_cast<int>(task.modes.a)], {of_b.cols, of_b.rows}};
}

ab<extents> scale_blocks(const problem& task, bool swaps) {
  const auto [a, b] = scale_blocks(task);
  return swaps ? ab<extents>{{b.cols, b.rows}, {a.cols, a.rows}} : ab<extents>{a, b};
}

bool serves_scales(const input_views& views, const problem& task, bool swaps) {
  if (!task.has_views()) return !views.exist();
  if (!views.exist() || views.weights != task.weights || (task.zero_points && !views.takes_zeros)) return false;
  const extents block = scale_blocks(task, swaps).b;
  return is_multiple(block.rows, views.plan.b.scale_k) && is_multiple(block.cols, views.plan.b.scale_across);
}

raw_matrix scales_after_op(const mathdx_gemm_scales& given, bool is_transposed) {
  if (given.values == nullptr) return {};
  raw_matrix made =
      matrix_of_type(given.type, {nullptr, given.rows, given.cols, static_cast<arrangement>(given.order)});
  matrix_view<char>& m = made.view;
  m.ld = given.ld != 0 ? given.ld : inner_extent(m);
  m = m.batched(given.batches, given.batch_stride != 0 ? given.batch_stride : m.ld * outer_extent(m));
  return placed(is_transposed ? transposed(made) : made, given.values);
}

view_state scaled_view(const raw_matrix& stored, const raw_matrix& scales, extents block, extents own) {
  const auto doublings = [](int from, int to) { return std::bit_width(static_cast<unsigned>((to - 1) / from)); };
  view_state made;
  made.rows = stored.view.rows;
  made.cols = stored.view.cols;
  made.batch_count = stored.view.batch_count;
  made.stored = stored;
  made.is_coded = stored.is_packed;
  made.scales = scales;
  made.scale_block = block;
  made.scale_shift = {static_cast<int>(doublings(own.rows, block.rows)),
                      static_cast<int>(doublings(own.cols, block.cols))};
  return made;
}

}  // namespace mathdx::detail::gemm
