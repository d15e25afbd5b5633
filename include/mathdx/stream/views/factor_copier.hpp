// Copies the scales and zeros of an input by cp.async, in the warp that streams it. No thread waits for them, and it
// takes a tenth of the instructions of loading each, which would hold up the warps that multiply.
#pragma once

#include <mathdx/abi/pipeline_state.hpp>
#include <mathdx/stream/ring.hpp>
#include <mathdx/stream/work.hpp>

namespace mathdx::detail {

// The part of a matrix of scales or zeros that serves one tile. It lies in at most one chunk for each lane, or else
// has values of 32 bits, which are copied one by one. What does not exist gets zeros.
template <int Bits>
class factor_lines {
 public:
  // The tile has `inside` rows of A, or columns of B, from `first` on.
  MATHDX_DEVICE factor_lines(const raw_matrix& from, const input_loading& loading, bool is_a, int batch, int first, int inside)
      : start_(from.view.data + bytes_in(from.view.batch_count == 1 ? 0 : batch * from.view.batch_stride)),
        along_(static_cast<unsigned>(is_a ? from.view.col_stride() : from.view.row_stride())),
        across_(static_cast<unsigned>(is_a ? from.view.row_stride() : from.view.col_stride())),
        first_(first),
        inside_(inside) {
    if (is_in_chunks(loading)) {
      const auto before = static_cast<int>(lane_of_thread() * max_vector_bytes);
      start_ += bytes_in(first) + before;
      inside_ = clamped(static_cast<int>(bytes_in(inside)) - before, 0, max_vector_bytes);
    }
  }

  // Those of the `line`th block along k. `launch` has seen that one batch spans less than an int.
  MATHDX_DEVICE void copy(const input_loading& loading, unsigned to, unsigned line, bool exists) const {
    const unsigned lane = lane_of_thread();
    if (is_in_chunks(loading)) {
      if (lane * max_vector_bytes < bytes_in(Bits < 32 ? unpacked_extent : loading.factors.count))
        ptx::cp_async<max_vector_bytes>(to + lane * max_vector_bytes, start_ + bytes_in(line * along_), exists ? inside_ : 0);
      return;
    }
    int done = 0;
#pragma nounroll
    do {
      const int nth = done + static_cast<int>(lane);
      const int within = nth * loading.factors.grain;
      const unsigned offset = line * along_ + loading.by_scale_across.quotient_of(first_ + within) * across_;
      if (nth < loading.factors.count)
        ptx::cp_async<factor_bytes>(to + nth * factor_bytes, start_ + bytes_in(offset),
                                    exists && within < inside_ ? factor_bytes : 0);
      done += warp_threads;
    } while (done < loading.factors.count);
  }

 private:
  static MATHDX_DEVICE bool is_in_chunks(const input_loading& loading) { return Bits < 32 || loading.has_factor_chunks; }
  static constexpr long long bytes_in(long long values) { return Bits == 4 ? values >> 1 : values * (Bits / 8); }

  const char* start_;
  unsigned along_, across_;
  int first_;
  int inside_;  // or the bytes in the lane's chunk
};

// For one tile. `ZeroBits` are 0 where no zeros travel in the stage.
template <int ScaleBits, int ZeroBits, bool IsUnpacked>
class factor_copier {
 public:
  MATHDX_DEVICE factor_copier(const pipeline_state& state, unsigned input, const tile_origin& at)
      : factor_copier(with_views(state), input, at.batch, input == 0 ? at.row : at.col,
                      at.is_empty() ? 0 : input == 0 ? at.inside.rows : at.inside.cols) {}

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
      const unsigned line = loading_.by_scale_k.quotient_of(k);
      scales_.copy(loading_, to, line, k < k_end_);
      if constexpr (ZeroBits != 0) zeros_.copy(loading_, to + room, line, k < k_end_);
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
        zeros_(state.views[input].zeros, loading_, input == 0, batch, first, state.views[input].has_zeros ? inside : 0) {}

  const input_loading& loading_;
  int k_end_;
  factor_lines<ScaleBits> scales_;
  factor_lines<ZeroBits> zeros_;
};

}  // namespace mathdx::detail
