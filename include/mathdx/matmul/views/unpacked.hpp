// acc += A B by WGMMA, where threads decode one input from its stored bits on the way to WGMMA's registers.
#pragma once

#include <mathdx/matmul/views/pair_decoder.hpp>
#include <mathdx/matmul/wgmma/multiply.hpp>
#include <mathdx/stream/stages.hpp>

namespace mathdx::detail {

// A thread's two rows of the packed input, which are 8 apart.
template <class Op, int Input, class View>
class packed_rows {
  static constexpr stage_format own = Op::plan.inputs[Input];
  static constexpr unsigned panel_bytes = own.layout.panel_bytes;
  static constexpr int words_of_eight = own.raw_bits / 4;
  using decoder =
      pair_decoder<std::remove_const_t<typename View::stored_type>, own.kind.part, typename View::scaling_type>;

 public:
  // Values of k that are loaded together.
  static constexpr int span = 32;
  static constexpr int piece_k = own.factors.pieces > 0 ? own.factors.piece_k : Op::plan.stage.k;

  struct codes {
    unsigned words[span / 8 * words_of_eight];
  };

  MATHDX_DEVICE packed_rows(const char* stage, unsigned row, unsigned lane) : stage_(stage), row_(row), lane_(lane) {}

  MATHDX_DEVICE decoder decoder_at(int lower, int k) const {
    constexpr factor_format shape = own.factors;
    if constexpr (shape.pieces == 0) return decoder(1, 0, lane_);
    const float2 both =
        reinterpret_cast<const float2*>(stage_ + shape.offset)[k / piece_k * shape.count + row_ + 8 * lower];
    return decoder(both.x, View::scaling_type::has_zeros ? both.y : 0, lane_);
  }

  MATHDX_DEVICE codes load(int lower, int k) const {
    constexpr unsigned offset = own.offset;
    constexpr auto panel_stride = static_cast<unsigned>(own.layout.panel_stride_bytes());
    const unsigned plain = row_ * panel_bytes;
    const unsigned swizzled = plain ^ (plain >> 3 & (panel_bytes - max_vector_bytes));
    uint4 chunks[words_of_eight];
    MATHDX_UNROLL
    for (int i = 0; i < words_of_eight; ++i) {
      const unsigned along = k / 2 * words_of_eight + i * max_vector_bytes;
      chunks[i] = load_aligned<uint4>(stage_ + (swizzled ^ along % panel_bytes) +
                                      (offset + along / panel_bytes * panel_stride + 8 * lower * panel_bytes));
    }
    return same_bits<codes>(chunks);
  }

  // The caller's register of the nth eight values.
  static MATHDX_DEVICE unsigned decode(const decoder& with, const codes& loaded, int nth) {
    return with(loaded.words[nth * words_of_eight], loaded.words[(nth + 1) * words_of_eight - 1]);
  }

 private:
  const char* stage_;
  unsigned row_, lane_;
};

// `Input` is the B. Each span is decoded while the one before it multiplies. The last still runs on return.
template <class Op, math_plan Math, class View, int Input, class Values>
MATHDX_DEVICE void multiply_unpacked(char* stage, unsigned half, unsigned warp, Values& values) {
  using rows_type = packed_rows<Op, Math.swaps ? Input : 0, View>;
  constexpr int step = instructions[Math.wgmma].k;
  constexpr int span = rows_type::span;
  const auto other = [&]() MATHDX_LAMBDA {
    if constexpr (Math.swaps) {
      return operand_b<Math>(transposed_tensor<false>(tile_in_stage<Op, 0>(stage)));
    } else {
      return operand_b<Math>(tile_in_stage<Op, Input>(stage));
    }
  }();
  using other_type = std::remove_const_t<decltype(other)>;
  const matrix_descriptor<other_type> of_other(other, 0);
  const unsigned lane = lane_of_thread();
  const rows_type rows(stage, (4 * half + warp) * 16 + lane / 4, lane);

  decltype(rows.decoder_at(0, 0)) decoders[] = {rows.decoder_at(0, 0), rows.decoder_at(1, 0)};
  typename rows_type::codes next[] = {rows.load(0, 0), rows.load(1, 0)};
  pin_values(values.values);
  MATHDX_UNROLL
  for (int k = 0; k < Math.size.k; k += span) {
    const typename rows_type::codes loaded[] = {next[0], next[1]};
    unsigned words[span / step][4];
    MATHDX_UNROLL
    for (int lower = 0; lower < 2; ++lower) {
      if (k + span < Math.size.k) next[lower] = rows.load(lower, k + span);
      MATHDX_UNROLL
      for (int nth = 0; nth < span / 8; ++nth) {
        const int own_k = k + 8 * nth;
        if (own_k > 0 && own_k % rows_type::piece_k == 0) decoders[lower] = rows.decoder_at(lower, own_k);
        words[nth / 2][nth % 2 * 2 + lower] = rows_type::decode(decoders[lower], loaded[lower], nth);
      }
    }
    MATHDX_UNROLL
    for (auto& each : words) pin_values(each);
    ptx::wgmma_fence();
    MATHDX_UNROLL
    for (int i = 0; i < span / step; ++i) {
      ptx::wgmma_from_registers<Math.wgmma, Math.wgmma_n, !other_type::k_major>(values.values, words[i],
                                                                                of_other.at(0, k + i * step), true);
    }
    ptx::wgmma_commit();
    // The registers of the span before this one are then free.
    ptx::wgmma_wait<(Math.size.k > span ? 1 : 0)>();
  }
}

}  // namespace mathdx::detail
