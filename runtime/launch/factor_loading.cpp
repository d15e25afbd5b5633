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
                            view.stored.view.row_offsets == nullptr && stage.factors.count <= unpacked_extent &&
                            stage.factors.count * factor_bytes % max_vector_bytes == 0;
  const auto is_chunked = [&](const raw_matrix& factors) {
    return serves_lines && factors.value_bits() <= 32 && lie_in_chunks(factors, is_a);
  };
  const bool in_chunks = is_chunked(view.scales) && (!view.has_zeros || is_chunked(view.zeros));
  // More than one for each lane would take a single warp too long. Loading them costs fp8 little.
  if (!op.unpacks())
    return {view.scales.kind == format{f32} && (in_chunks || stage.factors.count <= warp_threads), in_chunks};
  if (in_chunks) return {true, true};
  if (view.stored.view.row_offsets != nullptr) return {.slowed_by = "A has groups; pack B instead"};
  const auto ends_in_a_byte = [&](const raw_matrix& m) {
    return m.is_packed && (is_a ? m.view.rows : m.view.cols) % 2 != 0;
  };
  if (ends_in_a_byte(view.scales) || (view.has_zeros && ends_in_a_byte(view.zeros)))
    return {.slowed_by = "an odd number of 4-bit ones ends inside a byte; pad the matrix"};
  return {.slowed_by = is_a ? "give each row its own, of at most 32 bits, col_major with each column on 16 bytes"
                            : "give each column its own, of at most 32 bits, row_major with each row on 16 bytes"};
}

}  // namespace mathdx::detail
