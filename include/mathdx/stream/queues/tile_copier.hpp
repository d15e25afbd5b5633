// Threads copy a tile of a queue's source to a stage. Their copies are still on their way when these return.
#pragma once

#include <mathdx/stream/load.hpp>
#include <mathdx/stream/queues/wanted_tile.hpp>
#include <mathdx/stream/views/stage_filler.hpp>

namespace mathdx::detail {

template <class Stage>
MATHDX_DEVICE const char* first_byte_of(const matrix_view<char>& from, wanted_tile wanted) {
  constexpr arrangement order = Stage::layout_type::order;
  constexpr int bytes = format_stored<Stage>.bytes();
  const extents first{wanted.first.row, wanted.first.col};
  const long long batch = from.batch_count == 1 ? 0 : wanted.batch * from.batch_stride;
  return advanced(from.data, (first.across(order) * from.ld + first.along(order) + batch) * bytes);
}

// For a tile that starts or ends anywhere along its contiguous direction. It takes few registers, as a producer must.
template <class Stage, int Threads>
MATHDX_DEVICE void copy_chunks(const source_state& source, const Stage& to, wanted_tile wanted, copiers<Threads> who) {
  constexpr arrangement order = Stage::layout_type::order;
  constexpr format kind = format_stored<Stage>;
  constexpr int bytes = kind.bytes();
  constexpr int chunk = max_vector_bytes / bytes;
  constexpr int line_chunks = ceil_div(Stage::layout_type::along, chunk);
  constexpr int chunks = Stage::layout_type::across * line_chunks;
  // TMA would have rounded these.
  constexpr format stored{kind.part == tf32 ? f32 : kind.part, kind.complex};
  const matrix_view<char>& from = source.input.direct.view;
  const int lines = has_batch(source, wanted.batch) ? wanted.inside.across(order) : 0;
  const extents first{wanted.first.row, wanted.first.col};
  const char* const start = first_byte_of<Stage>(from, wanted);
  const bool is_verbatim = target_has<capability::cp_async> && kind.part != tf32 && first.along(order) % chunk == 0;
#pragma nounroll
  for (int round = 0; round < chunks; round += Threads) {
    const int nth = round + static_cast<int>(who.rank);
    const int line = nth / line_chunks, along = nth % line_chunks * chunk;
    const int count = line < lines ? clamped(wanted.inside.along(order) - along, 0, chunk) : 0;
    const position at = position_in<order>(line, along);
    char* const own = reinterpret_cast<char*>(to.data()) + to.layout()(at.row, at.col) * bytes;
    const char* const values = count > 0 ? start + (line * from.ld + along) * bytes : from.data;
    if (is_verbatim) {
      if constexpr (target_has<capability::cp_async>) {
        if (nth < chunks) ptx::cp_async<max_vector_bytes>(shared_address(own), values, count * bytes);
      }
    } else {
#pragma nounroll
      for (int i = 0; i < chunk; ++i) {
        const auto value = i < count ? load_aligned<element<stored>>(values + i * bytes) : element<stored>{};
        if (nth < chunks) store_aligned(own + i * bytes, narrow<kind>(value));
      }
    }
  }
}

// For a tile that starts on 16 bytes. A thread keeps its place along the contiguous direction, so it needs one address.
template <class Stage, int Threads>
MATHDX_DEVICE void copy_lines(const source_state& source, const Stage& to, wanted_tile wanted, copiers<Threads> who) {
  constexpr arrangement order = Stage::layout_type::order;
  constexpr int bytes = format_stored<Stage>.bytes();
  constexpr int line_chunks = Stage::layout_type::along * bytes / max_vector_bytes;
  constexpr int together = Threads / line_chunks, all = Stage::layout_type::across;
  // Or a loop would hold registers for what follows from it.
  unsigned rank = who.rank;
  ptx::pin(rank);
  const auto line = static_cast<int>(rank / line_chunks);
  const auto along = static_cast<int>(rank % line_chunks * (max_vector_bytes / bytes));
  const int lines = (has_batch(source, wanted.batch) ? wanted.inside.across(order) : 0) - line;
  const int count = clamped((wanted.inside.along(order) - along) * bytes, 0, max_vector_bytes);
  const matrix_view<char>& from = source.input.direct.view;
  const char* next = advanced(first_byte_of<Stage>(from, wanted), (line * from.ld + along) * bytes);
  MATHDX_UNROLL
  for (int further = 0; further < all; further += together) {
    const position own = position_in<order>(line + further % 8, along), rest = position_in<order>(further / 8 * 8, 0);
    const unsigned offset = (to.layout()(own.row, own.col) + to.layout().distance(rest.row, rest.col)) * bytes;
    if (further + together <= all || line + further < all)
      ptx::cp_async<max_vector_bytes>(shared_address(to.data()) + offset, next, further < lines ? count : 0);
    next = advanced(next, together * from.ld * bytes);
  }
}

// Of a matrix.
template <stage_format Own>
struct matrix_copier {
  using state = source_state;

  template <class Range, class Stage, int Threads>
  static MATHDX_DEVICE void copy(const state& source, const Stage& to, wanted_tile wanted, copiers<Threads> who) {
    if constexpr (cuts_along<Range, Stage::layout_type::order>) {
      copy_chunks(source, to, wanted, who);
    } else if constexpr (target_has<capability::cp_async> && stage_format(Own).starts_aligned() &&
                         Threads * max_vector_bytes % (Stage::layout_type::along * format_stored<Stage>.bytes()) == 0) {
      copy_lines(source, to, wanted, who);
    } else {
      const bool exists = has_batch(source, wanted.batch);
      raw_matrix from = source.input.direct;
      if constexpr (!std::is_same_v<Range, whole_source_range>) {
        from.view.rows = wanted.first.row + wanted.inside.rows;
        from.view.cols = wanted.first.col + wanted.inside.cols;
      }
      const position first{exists ? wanted.first.row : -Stage::rows, wanted.first.col};
      const int batch = exists ? wanted.batch : 0;
      if constexpr (stage_format(Own).starts_aligned()) {
        load_by_vectors(from, to, first, batch, who);
      } else {
        copy_tile(window_for<typename Stage::value_type, Stage>(from, first, batch), to, who, 1);
      }
    }
  }
};

template <stage_format Own, class View>
struct view_copier {
  using state = viewed_source;

  // Unless it `Copies`, the caller has done whatever cp.async can.
  template <class Range, bool Copies = true, class Stage, int Threads>
  static MATHDX_DEVICE void copy(const state& source, const Stage& to, wanted_tile wanted, copiers<Threads> who) {
    constexpr arrangement order = Stage::layout_type::order;
    constexpr stage_shape shape(Own.layout, 0);
    const extents end{greater(wanted.first.row + wanted.inside.rows, 0),
                      greater(wanted.first.col + wanted.inside.cols, 0)};
    // The other ways take whole runs of 16 bytes, stored or staged.
    constexpr int longest_run = 2 * max_vector_bytes;
    const int bounds = order == row_major ? wanted.first.col | end.cols : wanted.first.row | end.rows;
    const bool splits_runs = cuts_along<Range, order> && bounds % longest_run != 0;
    stage_filler<View, Own.kind, order, false, true, Threads>(source.view, wanted.batch, {wanted.first, end}, shape,
                                                              reinterpret_cast<char*>(to.data()), who)
        .template fill<Copies>(!has_batch(source, wanted.batch)                 ? load_way::nothing
                               : splits_runs && source.way != load_way::nothing ? load_way::elements
                                                                                : source.way);
  }
};

}  // namespace mathdx::detail
