#include "factor_loading.hpp"

#include "validate.hpp"

namespace mathdx::detail {
namespace {

constexpr long long chunk_bits = 8LL * max_vector_bytes;

// Whether a stage's values across k are whole chunks.
bool lie_in_chunks(const raw_matrix& factors, bool is_a) {
  const matrix_view<char>& m = factors.view;
  const auto [across, along] = is_a ? ab<long long>{m.rows, m.cols} : ab<long long>{m.cols, m.rows};
  const auto fits = [&](long long values) { return values * factors.value_bits() % chunk_bits == 0; };
  return (across == 1 || (is_a ? m.row_stride() : m.col_stride()) == 1) &&
         (along == 1 || fits(is_a ? m.col_stride() : m.row_stride())) && (!is_batched(m) || fits(m.batch_stride)) &&
         reinterpret_cast<std::uintptr_t>(m.data) % max_vector_bytes == 0 && (!factors.is_packed || across % 2 == 0);
}

}  // namespace

way_of_factors choose_factor_way(const view_state& view, int input, const operation_plan& op) {
  const stage_format& stage = op.inputs[input];
  const bool is_a = input == 0;
  if (!op.is_form() || op.loader != loader_kind::by_tma || view.map_count != 0) return {};
  if (stage.factors.pieces == 0) return {true};
  const bool serves_lines = (is_a ? view.scale_block.rows : view.scale_block.cols) == 1 &&
                            view.stored.view.row_offsets == nullptr && stage.factors.count <= unpacked_extent;
  const auto is_chunked = [&](const raw_matrix& factors) {
    return serves_lines && factors.value_bits() <= 32 && lie_in_chunks(factors, is_a);
  };
  if (!op.unpacks()) return {view.scales.kind == format{f32}, is_chunked(view.scales)};
  const auto holds_for_all = [&](auto test) { return test(view.scales) && (!view.has_zeros || test(view.zeros)); };
  if (holds_for_all([&](const raw_matrix& factors) { return factors.value_bits() == 32 || is_chunked(factors); }))
    return {true, holds_for_all(is_chunked)};
  if (!serves_lines) return {.slowed_by = "store scales and zeros as f32"};
  return {.slowed_by = is_a ? "store scales and zeros as f32, or narrower and col_major, with each column on 16 bytes"
                      : "store scales and zeros as f32, or narrower and row_major, with each row on 16 bytes"};
}

}  // namespace mathdx::detail
