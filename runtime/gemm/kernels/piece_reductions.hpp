// A warp's part of the amax and the bias gradient of D.
#pragma once

#include "amax.hpp"
#include "piece_sums.hpp"

namespace mathdx::detail::gemm {

// `Pieces` is a warp_pieces.
template <class Pieces>
class piece_reductions {
  static constexpr int pieces = Pieces::count, warps = Pieces::warps;

 public:
  MATHDX_DEVICE piece_reductions(const Pieces& own, const training_epilogue& fused) : own_(own), fused_(fused) {}

  MATHDX_DEVICE void take_x(const piece_values& x) {
    if (fused_.aux_amax != nullptr) raise_to_largest<piece_size>(largest_x_, x);
  }

  // For each piece in its order, empty ones too.
  MATHDX_DEVICE void take_y(const piece& at, const piece_values& y) {
    const float2 sums = needs_y_ && !at.is_empty() ? reduce_y(at, y) : float2{};
    MATHDX_UNROLL
    for (int i = 0; i < pieces; ++i) column_sums_[i] = i + 1 < pieces ? column_sums_[i + 1] : sums;
  }

  // All warps of the consumer call it.
  MATHDX_DEVICE void publish() const {
    if (fused_.steps.d_amax != nullptr) publish_largest(fused_.steps.d_amax, largest_y_, own_.lane);
    if (fused_.aux_amax != nullptr) publish_largest(fused_.aux_amax, largest_x_, own_.lane);
    if (fused_.sums_axis == bias_axis::per_column) store_column_sums();
  }

 private:
  // Gives the sums of columns, which wait for those of the other warps.
  MATHDX_DEVICE float2 reduce_y(const piece& at, const piece_values& y) {
    if (fused_.steps.d_amax != nullptr) raise_to_largest<piece_size>(largest_y_, y);
    if (fused_.sums_axis == bias_axis::per_column) return sum_columns(y, own_.lane);
    if (fused_.sums_axis == bias_axis::per_row) [[unlikely]] {
      const unsigned lane = ptx::fresh_lane();
      const auto row = static_cast<int>(row_of_lane(lane));
      const float sum = sum_rows(y, lane);
      if (lane % 2 == 0 && row < at.room.rows)
        sums_of_strip((own_.tile.col + at.first.col) / piece_cols)[own_.tile.row + at.first.row + row] = sum;
      __syncwarp();
    }
    return {};
  }

  MATHDX_DEVICE float* sums_of_strip(unsigned strip) const {
    const matrix_view<float>& all = fused_.strip_sums;
    return all.data + own_.tile.batch * all.batch_stride + strip * all.ld;
  }

  template <unsigned Strip>
  MATHDX_DEVICE void store_strip(const piece& at, float2 sums) const {
    float* const first = sums_of_strip((own_.tile.row + at.first.row) / Strip) + own_.tile.col + at.first.col;
    if (at.room.rows > 0 && static_cast<int>(2 * own_.lane) < at.room.cols)
      reinterpret_cast<float2*>(first)[own_.lane] = sums;
    __syncwarp();
  }

  // Each warp adds up all warps' sums of one piece, through their first buffers.
  MATHDX_DEVICE void store_column_sums() const {
    if (fused_.strip == piece_rows) [[unlikely]] {
      MATHDX_UNROLL
      for (int i = 0; i < pieces; ++i) store_strip<piece_rows>(own_.piece_at(i), column_sums_[i]);
      return;
    }
    const auto place = [&](unsigned warp, unsigned nth) MATHDX_LAMBDA {
      const unsigned buffer = own_.buffers + (warp - own_.warp) * form_store_buffers * store_buffer_bytes;
      return static_cast<float2*>(__cvta_shared_to_generic(buffer)) + nth * warp_threads + own_.lane;
    };
    ptx::tma_store_wait_read<form_store_buffers - 1>();
    __syncwarp();
    MATHDX_UNROLL
    for (int i = 0; i < pieces; ++i) *place(own_.warp, i) = column_sums_[i];
    Pieces::sync_warps();
    float2 total{};
    MATHDX_UNROLL
    for (int warp = 0; warp < warps; ++warp) {
      const float2 part = *place(warp, own_.warp % pieces);
      total = {total.x + part.x, total.y + part.y};
    }
    Pieces::sync_warps();
    if (own_.warp < pieces) store_strip<warps * piece_rows>(own_.piece_at(own_.warp, 0), total);
  }

  const Pieces& own_;
  const training_epilogue& fused_;
  bool needs_y_ = fused_.steps.d_amax != nullptr || fused_.sums_axis != bias_axis::none;
  float2 column_sums_[pieces]{};
  float largest_x_ = 0, largest_y_ = 0;
};

}  // namespace mathdx::detail::gemm
