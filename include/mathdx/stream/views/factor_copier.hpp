// Copies the scales and zeros of an input by cp.async, in the warp that streams it. No thread waits for them, and it
// takes a tenth of the instructions of loading each, which would hold up the warps that multiply.
#pragma once

#include <mathdx/abi/pipeline_state.hpp>
#include <mathdx/stream/ring.hpp>
#include <mathdx/stream/work.hpp>

namespace mathdx::detail {

// A lane's share of the scales or zeros that serve one tile: a chunk of each piece, or else one f32, which may lie
// anywhere. What does not exist gets zeros.
template <int Bits, bool IsUnpacked>
class factor_share {
 public:
  // The tile has `inside` rows of A, or columns of B, from `first` on.
  MATHDX_DEVICE factor_share(const raw_matrix& from, const input_loading& loading, bool is_a, int batch, int first,
                             int inside)
      : start_(from.view.data + bytes_in(from.view.batch_count == 1 ? 0 : batch * from.view.batch_stride)),
        stride_(static_cast<unsigned>(is_a ? from.view.col_stride() : from.view.row_stride())) {
    const auto lane = static_cast<int>(lane_of_thread());
    if (is_chunk(loading)) {
      const int before = lane * max_vector_bytes;
      start_ += bytes_in(first) + before;
      bytes_ = clamped(static_cast<int>(bytes_in(inside)) - before, 0, max_vector_bytes);
    } else {
      const int before = lane * loading.factors.grain;
      const auto across = static_cast<unsigned>(is_a ? from.view.row_stride() : from.view.col_stride());
      start_ += bytes_in(loading.by_scale_across.quotient_of(static_cast<unsigned>(first) + before)) * across;
      bytes_ = before < inside ? factor_bytes : 0;
    }
  }

  // Of the `nth` block along k.
  MATHDX_DEVICE void copy(const input_loading& loading, unsigned to, unsigned nth, bool exists) const {
    const auto lane = static_cast<int>(lane_of_thread());
    const int count = IsUnpacked ? unpacked_extent : loading.factors.count;
    const unsigned before = nth * stride_;  // `launch` has seen that one batch spans less than an int
    const char* const from = start_ + bytes_in(before);
    if (is_chunk(loading)) {
      if (lane * max_vector_bytes < static_cast<int>(bytes_in(count)))
        ptx::cp_async<max_vector_bytes>(to + lane * max_vector_bytes, from, exists ? bytes_ : 0);
    } else if (lane < count) {
      ptx::cp_async<factor_bytes>(to + lane * factor_bytes, from, exists ? bytes_ : 0);
    }
  }

 private:
  static MATHDX_DEVICE bool is_chunk(const input_loading& loading) { return IsUnpacked || loading.has_factor_chunks; }
  static constexpr long long bytes_in(long long values) { return Bits == 4 ? values >> 1 : values * (Bits / 8); }

  const char* start_;
  unsigned stride_;  // along k
  int bytes_ = 0;
};

// For one tile. `ZeroBits` are 0 where no zeros travel in the stage.
template <int ScaleBits, int ZeroBits, bool IsUnpacked>
class factor_copier {
 public:
  MATHDX_DEVICE factor_copier(const pipeline_state& state, unsigned input, const tile_origin& at)
      : factor_copier(with_views(state), input, at.batch, input == 0 ? at.row : at.col,
                      at.is_empty() ? 0
                      : input == 0  ? at.inside.rows
                                    : at.inside.cols) {}

  // Before the caller's arrival on `full`.
  MATHDX_DEVICE void copy(int step, unsigned stage, unsigned full) const {
    const factor_format& shape = loading_.factors;
    if (shape.pieces == 0) return;
    const int room = (IsUnpacked ? unpacked_extent : shape.count) * factor_bytes;
    unsigned to = stage + shape.offset;
    int piece = 0;
#pragma nounroll
    do {
      const int k = (step * shape.pieces + piece) * shape.piece_k;
      const unsigned nth = loading_.by_scale_k.quotient_of(k);
      scales_.copy(loading_, to, nth, k < k_end_);
      if constexpr (ZeroBits != 0) zeros_.copy(loading_, to + room, nth, k < k_end_);
      to += (IsUnpacked ? 2 : 1) * room;
    } while (++piece < shape.pieces);
    ptx::mbarrier_await_copies(full);
    __syncwarp();
  }

 private:
  MATHDX_DEVICE factor_copier(const viewed_state& state, unsigned input, int batch, int first, int inside)
      : loading_(state.loadings[input]),
        k_end_(static_cast<int>(state.views[0].cols)),
        scales_(state.views[input].scales, loading_, input == 0, batch, first, inside),
        zeros_(state.views[input].zeros, loading_, input == 0, batch, first,
               state.views[input].has_zeros ? inside : 0) {}

  const input_loading& loading_;
  int k_end_;
  factor_share<ScaleBits, IsUnpacked> scales_;
  factor_share<ZeroBits, IsUnpacked> zeros_;
};

}  // namespace mathdx::detail
