// What a training kernel adds to its product: the bias and C.
#pragma once

#include "piece.hpp"

namespace mathdx::detail::gemm {

// `Pieces` is a warp_pieces.
template <class Pieces>
class piece_terms {
 public:
  MATHDX_DEVICE piece_terms(Pieces& own, const training_epilogue& fused) : own_(own), fused_(fused) {}

  // Whether there is more than a bias for each column before a forward activation, in whole pieces.
  MATHDX_DEVICE bool are_rare() const {
    return steps_.reads_c || steps_.axis == bias_axis::per_row ||
           (steps_.axis != bias_axis::none && is_gradient(steps_.function)) ||
           (own_.tile.inside.rows % piece_rows | own_.tile.inside.cols % piece_cols) != 0;
  }

  MATHDX_DEVICE float input_scale() const { return scale_at(steps_.a_scale) * scale_at(steps_.b_scale); }

  // Of the columns 2 lane and 2 lane + 1 of a piece.
  MATHDX_DEVICE unsigned column_bias(int first_col) const {
    const auto col = static_cast<int>(2 * own_.lane);
    return bias_pair(bias_from(own_.tile.col + col) + first_col, 1, own_.tile.inside.cols - col - first_col);
  }
  // From such words to the caller's columns.
  MATHDX_DEVICE void spread_bias(unsigned word, float (&bias)[piece_size / 2]) const {
    with_fused_bias<Pieces::output>(steps_.bias_type, [&]<format Kind>() MATHDX_LAMBDA {
      MATHDX_UNROLL
      for (int i = 0; i < piece_size / 2; i += 2) {
        const unsigned pair = __shfl_sync(all_lanes, word, i * 2 | static_cast<int>(own_.lane % 4));
        bias[i] = half_of<Kind>(pair, 0);
        bias[i + 1] = half_of<Kind>(pair, 1);
      }
    });
  }

  // Makes X in place, with zeros past the edge. Every activation keeps those, so they change no sum and no amax.
  template <class Accumulator>
  MATHDX_DEVICE void add_all(Accumulator& acc, float alpha) const {
    constexpr int size = Pieces::count * piece_size;
    const bool has_product = alpha != 0;
    alpha *= input_scale();
    const float beta = steps_.reads_c ? real_factor(steps_.beta, steps_.beta_at) : 0;
#pragma nounroll
    for (int nth = 0; nth < Pieces::count; ++nth) {
      own_.renew_lane();
      const piece at = own_.piece_at(nth);
      piece_values x;
      for_each_in_piece([&](int i) MATHDX_LAMBDA { x[i] = has_product ? alpha * acc[i] : 0; });
      if (!at.is_empty()) {
        if (__any_sync(all_lanes, beta != 0) != 0) add_c(at, beta * Pieces::scale_of(steps_.c_scale), x);
        add_bias(at, x);
        at.clear_outside(x);
      }
      MATHDX_UNROLL
      for (int i = 0; i < size; ++i) acc[i] = i + piece_size < size ? acc[i + piece_size] : x[i % piece_size];
    }
  }

 private:
  // The values at `first` and `first + step`, of which zeros stand for those from `first + room` on.
  static MATHDX_DEVICE unsigned bias_pair(const std::uint16_t* first, int step, int room) {
    return (room > 0 ? first[0] : 0U) | (room > step ? first[step] : 0U) << 16;
  }
  MATHDX_DEVICE const std::uint16_t* bias_from(int first) const {
    return static_cast<const std::uint16_t*>(steps_.bias) + (own_.tile.batch * steps_.bias_stride + first);
  }

  MATHDX_DEVICE void add_c(const piece& at, float beta, piece_values& x) const {
    ptx::tma_store_wait_read<form_store_buffers - 1>();
    Pieces::with_half_or_output(steps_.c.kind.part, [&]<format Kind>() MATHDX_LAMBDA {
      own_.template mover_of<Kind>(steps_.c.view).start_load({own_.buffers}, at);
      ptx::cp_async_wait_all();
      unsigned pairs[piece_size / 2];
      piece_buffer<Kind>{own_.buffers}.read(own_.lane, pairs);
      for_each_in_piece([&](int i) MATHDX_LAMBDA { x[i] += beta * half_of<Kind>(pairs[i / 2], i % 2); });
    });
  }

  MATHDX_DEVICE void add_bias(const piece& at, piece_values& x) const {
    if (steps_.axis == bias_axis::per_row) {
      const int row = at.first.row + static_cast<int>(own_.lane / 4);
      const unsigned pair = bias_pair(bias_from(own_.tile.row + row), 8, own_.tile.inside.rows - row);
      with_fused_bias<Pieces::output>(steps_.bias_type, [&]<format Kind>() MATHDX_LAMBDA {
        for_each_in_piece([&](int i) MATHDX_LAMBDA { x[i] += half_of<Kind>(pair, i / 2 % 2); });
      });
    } else if (steps_.axis == bias_axis::per_column) {
      float bias[piece_size / 2];
      spread_bias(column_bias(at.first.col), bias);
      for_each_in_piece([&](int i) MATHDX_LAMBDA { x[i] += bias[column_in_piece(i)]; });
    }
  }

  Pieces& own_;
  const training_epilogue& fused_;
  const epilogue& steps_ = fused_.steps;
};

}  // namespace mathdx::detail::gemm
