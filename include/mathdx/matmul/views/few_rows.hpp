// acc += A B for 4-bit integers against at most 16 rows, where the decoding takes all the time.
#pragma once

#include <mathdx/matmul/views/unpacked.hpp>

namespace mathdx::detail {

// With mma.sync k may go in any order, so a lane decodes whole words and no fence comes between instructions. It takes
// 16 neighbours of each 64, which keeps its reads of the other input in different banks.
template <class Op, math_plan Math, class View, int Input>
class few_rows_product {
  using scaling = typename View::scaling_type;
  static constexpr stage_format packed = Op::plan.inputs[Math.swaps ? Input : 0];
  static constexpr stage_format other = Op::plan.inputs[Math.swaps ? 0 : Input];
  static constexpr precision part = packed.kind.part;
  static constexpr bool is_signed = is_one_of<typename View::stored_type, int4x2>;
  static constexpr int panel_k = 64;
  static constexpr int blocks = Math.tiles.cols.blocks;
  // A code is read as a subnormal number, which one product can raise no further than to this part of its value.
  static constexpr float unit = part == bf16 ? 0x1p-6F : 0x1p-9F;

 public:
  static constexpr bool is_possible = Op::plan.promotes && blocks <= 2 &&
                                      is_one_of<typename View::stored_type, uint4x2, int4x2> &&
                                      other.layout.order == (Math.swaps ? row_major : col_major) &&
                                      has_exact_zeros<typename View::stored_type, part, typename scaling::zero_type>;

  // Half a warp reads the even rows and half the odd ones, since two neighbours would share their banks.
  MATHDX_DEVICE few_rows_product(const char* stage, stage_reader who)
      : stage_(stage), lane_(who.lane), row_(who.first_row() - lane_ / 4 + lane_ / 4 % 4 * 2 + lane_ / 16) {}

  // Returns when the stage has been read.
  MATHDX_DEVICE void add_to(float* sums) const {
    constexpr factor_format shape = packed.factors;
    MATHDX_UNROLL
    for (int piece = 0; piece < shape.pieces; ++piece) {
      const scale_and_zero<float> factors[] = {read_factors<scaling>(stage_ + shape.offset, piece, row_, 0),
                                               read_factors<scaling>(stage_ + shape.offset, piece, row_, 8)};
      const unsigned addends[] = {addends_of(factors[0].zero), addends_of(factors[1].zero)};
      float partial[4 * blocks]{};
      MATHDX_UNROLL
      for (int k = 0; k < shape.piece_k; k += panel_k) add_panel(partial, addends, piece * shape.piece_k + k);
      MATHDX_UNROLL
      for (int i = 0; i < 4 * blocks; ++i) sums[i] = __builtin_fmaf(partial[i], factors[i / 2 % 2].scale, sums[i]);
    }
  }

  // After the last step, gives each lane its own rows, in whole units.
  static MATHDX_DEVICE float finished(float sum) {
    const unsigned lane = lane_of_thread();
    return __shfl_sync(all_lanes, sum, static_cast<int>(lane / 4 % 2 * 16 + lane / 8 * 4 + lane % 4)) / unit;
  }

 private:
  static MATHDX_DEVICE unsigned addends_of(float zero) {
    const float offset = zero * -unit - (is_signed ? 8 * unit : 0);
    return encode_pair<part>(offset, offset);
  }

  // Each byte's second value stays in its upper half, where it counts 16 times. The sign of a first one gives zeros.
  static MATHDX_DEVICE unsigned pair_of(unsigned word, int byte, unsigned addends) {
    const unsigned codes = word ^ (is_signed ? 0x88888888 : 0);
    const unsigned both = ptx::permute_bytes(codes & 0x0f0f0f0f, codes & 0xf0f0f0f0, 0x8480 + 0x101 * byte);
    return part == f16 ? ptx::fma_f16x2(both, 0x68007800, addends) : ptx::fma_bf16x2(both, 0x7d007f00, addends);
  }

  MATHDX_DEVICE void add_panel(float* partial, const unsigned* addends, int k) const {
    constexpr unsigned row_bytes = packed.layout.panel_bytes;
    constexpr unsigned packed_offset = packed.offset, other_offset = other.offset;
    constexpr auto panel_stride = static_cast<unsigned>(other.layout.panel_stride_bytes());
    const unsigned plain = row_ * row_bytes + lane_ % 4 * 8;
    const char* const own = stage_ + (plain ^ (plain >> 3 & (row_bytes - max_vector_bytes)) ^ k / 2) + packed_offset;
    const uint2 words[] = {load_aligned<uint2>(own), load_aligned<uint2>(own + 8 * row_bytes)};
    MATHDX_UNROLL
    for (int second = 0; second < 2; ++second) {
      const unsigned chunk = lane_ / 4 * 8 + ((lane_ % 4 * 2 + second) ^ lane_ / 4);
      unsigned from_a[8];
      MATHDX_UNROLL
      for (int i = 0; i < 8; ++i)
        from_a[i] = pair_of(second == 0 ? words[i % 2].x : words[i % 2].y, i / 2, addends[i % 2]);
      MATHDX_UNROLL
      for (int block = 0; block < blocks; ++block) {
        const auto loaded =
            load_aligned<uint4>(stage_ + chunk * max_vector_bytes +
                                (other_offset + k / panel_k * panel_stride + block * 64 * max_vector_bytes));
        const unsigned from_b[] = {loaded.x, loaded.y, loaded.z, loaded.w};
        ptx::mma<Math.mma>(partial + 4 * block, from_a, from_b);
        ptx::mma<Math.mma>(partial + 4 * block, from_a + 4, from_b + 2);
      }
    }
  }

  const char* stage_;
  unsigned lane_, row_;
};

}  // namespace mathdx::detail
