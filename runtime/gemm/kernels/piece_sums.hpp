// What the lanes of a warp put together from a piece: sums, and the bits of a mask.
#pragma once

#include <functional>

#include "piece.hpp"

namespace mathdx::detail::gemm {

// Lanes that differ in `bit` each keep one half of the first `Count` values, joined with the other's.
template <int Count, class T, class Join>
MATHDX_DEVICE void join_halves(T* values, unsigned lane, unsigned bit, Join join) {
  const bool is_upper = (lane & bit) != 0;
  MATHDX_UNROLL
  for (int i = 0; i < Count / 2; ++i) {
    const T lower = values[i], upper = values[Count / 2 + i];
    values[i] = join(is_upper ? upper : lower, __shfl_xor_sync(all_lanes, is_upper ? lower : upper, bit));
  }
}

// Of the columns 2 lane and 2 lane + 1.
MATHDX_DEVICE float2 sum_columns(const float* y, unsigned lane) {
  float sums[piece_size / 2];
  for_each_in_piece([&](int i) MATHDX_LAMBDA {
    if (offset_in_piece(i).row == 0) sums[column_in_piece(i)] = y[i] + y[i + 2];
  });
  join_halves<16>(sums, lane, 16, std::plus{});
  join_halves<8>(sums, lane, 8, std::plus{});
  join_halves<4>(sums, lane, 4, std::plus{});
  return {sums[0], sums[1]};
}

// Four lanes share two rows, and two of them end up with each.
constexpr unsigned row_of_lane(unsigned lane) { return lane / 4 + lane / 2 % 2 * 8; }

MATHDX_DEVICE float join_rows(float (&sums)[2], unsigned lane) {
  join_halves<2>(sums, lane, 2, std::plus{});
  return sums[0] + __shfl_xor_sync(all_lanes, sums[0], 1);
}

MATHDX_DEVICE float sum_rows(const float* y, unsigned lane) {
  float sums[2] = {};
  for_each_in_piece([&](int i) MATHDX_LAMBDA { sums[i / 2 % 2] += y[i]; });
  return join_rows(sums, lane);
}

// The four lanes that share two rows of a piece each move one word of their bits.
class mask_mover {
 public:
  MATHDX_DEVICE mask_mover(const bit_matrix& mask, const tile_origin& tile)
      : ld_(mask.ld), corner_(mask.data + tile.batch * mask.batch_stride + tile.row * ld_ + tile.col / 8) {
    has_words_ = (reinterpret_cast<std::uintptr_t>(corner_) | ld_ | (tile.inside.cols + 7) >> 3) % 4 == 0;
  }

  MATHDX_DEVICE unsigned load(const piece& at) const {
    unsigned word = 0;
    move(
        at, [&](const unsigned& whole) MATHDX_LAMBDA { word = whole; },
        [&](const unsigned char& byte, int nth) MATHDX_LAMBDA { word |= unsigned{byte} << 8 * nth; });
    return word;
  }

  MATHDX_DEVICE void store(const piece& at, unsigned word) const {
    move(
        at, [&](unsigned& whole) MATHDX_LAMBDA { whole = word; },
        [&](unsigned char& byte, int nth) MATHDX_LAMBDA { byte = static_cast<unsigned char>(word >> 8 * nth); });
  }

  // The lane's word of the bits that say which values are positive.
  static MATHDX_DEVICE unsigned word_of_signs(const float* x, unsigned lane) {
    unsigned words[4] = {};
    for_each_in_piece([&](int i) MATHDX_LAMBDA {
      if (x[i] > 0) words[word_of(i)] |= bit_of(i);
    });
    MATHDX_UNROLL
    for (unsigned& word : words) word <<= lane % 4 * 2;
    join_halves<4>(words, lane, 2, std::bit_or{});
    join_halves<2>(words, lane, 1, std::bit_or{});
    return words[0];
  }

  // Clears the values whose bits are not set in the words that the lanes loaded.
  static MATHDX_DEVICE void select(float* x, unsigned loaded, unsigned lane) {
    unsigned words[4];
    MATHDX_UNROLL
    for (int i = 0; i < 4; ++i) words[i] = __shfl_sync(all_lanes, loaded, i, 4) >> lane % 4 * 2;
    for_each_in_piece([&](int i) MATHDX_LAMBDA { x[i] = (words[word_of(i)] & bit_of(i)) != 0 ? x[i] : 0; });
  }

 private:
  static constexpr int word_of(int i) { return offset_in_piece(i).row / 4 + offset_in_piece(i).col / 32; }
  static constexpr unsigned bit_of(int i) { return 1U << offset_in_piece(i).col % 32; }

  template <class Word, class Byte>
  MATHDX_DEVICE void move(const piece& at, Word move_word, Byte move_byte) const {
    const unsigned row = row_of_lane(at.lane), col = at.lane % 2 * 32;
    unsigned char* const first = corner_ + (at.first.row + row) * ld_ + (at.first.col + col) / 8;
    const int bits = static_cast<int>(row) < at.room.rows ? at.room.cols - static_cast<int>(col) : 0;
    if (has_words_) [[likely]] {
      if (bits > 0) move_word(*reinterpret_cast<unsigned*>(first));
    } else {
      MATHDX_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (8 * i < bits) move_byte(first[i], i);
      }
    }
    __syncwarp();
  }

  long long ld_;
  unsigned char* corner_;
  bool has_words_;
};

}  // namespace mathdx::detail::gemm
