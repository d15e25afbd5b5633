// acc += A B by WGMMA, where threads decode one input from its stored bits on the way to WGMMA's registers.
#pragma once

#include <mathdx/matmul/view_plans.hpp>
#include <mathdx/matmul/views/pair_decoder.hpp>
#include <mathdx/matmul/wgmma/multiply.hpp>
#include <mathdx/stream/stages.hpp>
#include <mathdx/stream/views/staged_factors.hpp>

namespace mathdx::detail {

template <class Op, class View, int Input>
using decoder_for = pair_decoder<std::remove_const_t<typename View::stored_type>, Op::plan.inputs[Input].kind.part,
                                 typename View::scaling_type, Op::plan.promotes>;

// A thread's two rows of the packed input, which are 8 apart.
template <class Op, int Input, class View>
class packed_rows {
  static constexpr stage_format own = Op::plan.inputs[Input];
  static constexpr unsigned panel_bytes = own.layout.panel_bytes;
  static constexpr int words_of_eight = own.raw_bits / 4;
  static constexpr int chunk_values = 8 * max_vector_bytes / own.raw_bits;
  static constexpr int piece_k = own.factors.pieces > 0 ? own.factors.piece_k : Op::plan.stage.k;
  using decoder = decoder_for<Op, View, Input>;

 public:
  MATHDX_DEVICE packed_rows(const char* stage, unsigned row, unsigned lane)
      : stage_(stage), row_(row), lane_(lane), decoders_{decoder_at(0, 0), decoder_at(1, 0)} {}

  // WGMMA's registers for so many instructions from `first` on along k. The calls go through k in order.
  template <int Count>
  MATHDX_DEVICE void decode(int first, unsigned (&words)[Count][4]) {
    MATHDX_UNROLL
    for (int start = 0; start < 16 * Count; start += chunk_values) {
      MATHDX_UNROLL
      for (int lower = 0; lower < 2; ++lower) {
        const auto loaded = load(lower, first + start);
        MATHDX_UNROLL
        for (int nth = 0; nth < chunk_values / 8; ++nth) {
          const int k = start + 8 * nth;
          if (first + k > 0 && (first + k) % piece_k == 0) decoders_[lower] = decoder_at(lower, first + k);
          words[k / 16][nth % 2 * 2 + lower] = decoders_[lower](loaded.values[nth * words_of_eight].parts[0],
                                                                loaded.values[(nth + 1) * words_of_eight - 1].parts[0]);
        }
      }
    }
    MATHDX_UNROLL
    for (auto& each : words) pin_values(each);
  }

  // Of the upper and the lower row, for what was decoded last.
  MATHDX_DEVICE float2 scales_of_sums() const { return {decoders_[0].scale_of_sums(), decoders_[1].scale_of_sums()}; }

 private:
  MATHDX_DEVICE decoder decoder_at(int lower, int k) const {
    constexpr factor_format shape = own.factors;
    if constexpr (shape.pieces == 0) return decoder(1, 0, lane_);
    const auto [scale, zero] =
        read_factors<typename View::scaling_type>(stage_ + shape.offset, k / piece_k, row_, 8 * lower);
    return decoder(scale, zero, lane_);
  }

  MATHDX_DEVICE run<format{u32}, 4> load(int lower, int k) const {
    constexpr unsigned offset = own.offset;
    constexpr auto panel_stride = static_cast<unsigned>(own.layout.panel_stride_bytes());
    const unsigned plain = row_ * panel_bytes;
    const unsigned swizzled = plain ^ (plain >> 3 & (panel_bytes - max_vector_bytes));
    const unsigned along = k / chunk_values * max_vector_bytes;
    return load_aligned<run<format{u32}, 4>>(stage_ + (swizzled ^ along % panel_bytes) +
                                             (offset + along / panel_bytes * panel_stride + 8 * lower * panel_bytes));
  }

  const char* stage_;
  unsigned row_, lane_;
  decoder decoders_[2];
};

// `Input` is the B. Each span of k is decoded while the one before it multiplies. The last may still run on return.
template <class Op, math_plan Math, class View, int Input, class Values>
MATHDX_DEVICE void multiply_unpacked(char* stage, stage_reader who, Values& values) {
  constexpr int step = instructions[Math.wgmma].k;
  // Narrow instructions are too short to hide a fence for every two.
  constexpr bool is_narrow = Math.size.n <= 64;
  constexpr int span = Op::plan.promotes ? least_scaled_sum
                                         : clamped(Math.size.k / 2, 32,
                                                   is_narrow            ? 128
                                                   : Math.size.n == 128 ? 64
                                                                        : 32);
  const auto other = [&]() MATHDX_LAMBDA {
    if constexpr (Math.swaps) {
      return operand_b<Math>(transposed_tensor<false>(tile_in_stage<Op, 0>(stage)));
    } else {
      return operand_b<Math>(tile_in_stage<Op, Input>(stage));
    }
  }();
  using other_type = std::remove_const_t<decltype(other)>;
  const matrix_descriptor<other_type> of_other(other, 0);
  packed_rows<Op, Math.swaps ? Input : 0, View> rows(stage, who.first_row(), who.lane);
  const auto issue = [&](float* sums, const unsigned (&words)[span / step][4], int k, bool adds) MATHDX_LAMBDA {
    ptx::wgmma_fence();
    MATHDX_UNROLL
    for (int i = 0; i < span / step; ++i)
      ptx::wgmma_from_registers<Math.wgmma, Math.wgmma_n, !other_type::k_major>(
          sums, words[i], of_other.at(0, k + i * step), adds || i > 0);
    ptx::wgmma_commit();
  };

  if constexpr (Op::plan.promotes) {
    float partial[Values::size()]{};
    float2 scales{};
    const auto add_partial = [&]() MATHDX_LAMBDA {
      ptx::wgmma_wait<0>();
      renew_values(partial);
      MATHDX_UNROLL
      for (int i = 0; i < Values::size(); ++i)
        values[i] = __builtin_fmaf(partial[i], i % 4 < 2 ? scales.x : scales.y, values[i]);
    };
    MATHDX_UNROLL
    for (int k = 0; k < Math.size.k; k += span) {
      unsigned words[span / step][4];
      rows.decode(k, words);
      if (k > 0) add_partial();
      scales = rows.scales_of_sums();
      pin_values(partial);
      issue(partial, words, k, false);
    }
    add_partial();
  } else {
    pin_values(values.values);
    MATHDX_UNROLL
    for (int k = 0; k < Math.size.k; k += span) {
      unsigned words[span / step][4];
      rows.decode(k, words);
      issue(values.values, words, k, true);
      // The registers of the span before this one are then free. Those of one that runs on into the next step are lost
      // to all other forms, since ptxas takes them for live from the kernel's start.
      if (Math.size.k == span || (is_narrow && k + span == Math.size.k)) {
        ptx::wgmma_wait<0>();
      } else {
        ptx::wgmma_wait<1>();
      }
    }
  }
}

}  // namespace mathdx::detail
