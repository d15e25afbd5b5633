// acc += A B in f64, by mma.sync on the i8 digits of the operands. This is Ozaki's first scheme, on 32 values of k at a
// time and in one warp's registers. It spends integer instructions to save those of f64, which most GPUs have few of.
#pragma once

#include <mathdx/matmul/operand.hpp>

namespace mathdx::detail {

inline constexpr int digit_instruction = find_instruction(instruction_family::mma, {i8, i8, i32}, sm_80);
inline constexpr int digit_step = instructions[digit_instruction].k;

// A row's largest value gets 8 digits - 2 bits. Rounding the others, and dropping the light pairs of digits, change a
// sum of `length` products by less than 1.01 digits length of that value's units. This is the least product of 7-bit
// magnitudes for which that is within 2^(1 - bits) of the sum of |a| |b|.
constexpr long long needed_magnitudes(int bits, int digits, int length) {
  const int shift = 15 + bits - 8 * digits;
  return (101LL * digits * length << greater(shift, 0) >> greater(-shift, 0)) / 100 + 1;
}

// Normal data has magnitudes near 22, so it passes with room to spare.
constexpr int digits_for(int bits) {
  int digits = ceil_div(bits, 8);
  while (needed_magnitudes(bits, digits, digit_step) > digit_step * 12 * 12) ++digits;
  return digits;
}

template <class Operand>
MATHDX_DEVICE double value_of_row(const Operand& from, int row, int k) {
  // Values beyond the tile are dropped, so any row will do for them.
  row = lesser(row, Operand::rows - 1);
  const bool is_inside = k < Operand::tensor_type::cols && contains(from.t, row, k);
  return is_inside ? convert<double>(from.prepared(read_element(from.t, row, k), k)) : 0.0;
}

// A lane's share of one step of a row, as an instruction's two registers along k. Four neighbouring lanes hold the row.
template <int Digits>
struct row_digits {
  static constexpr int bits = 8 * Digits - 2;

  unsigned words[Digits][2]{};  // the heaviest first
  unsigned magnitudes[2]{};     // rounded down
  int exponent = 0;             // of the largest value
  bool is_usual = true;         // finite, and far from overflow and underflow

  template <class Operand>
  MATHDX_DEVICE row_digits(const Operand& from, int row, int k, unsigned lane) {
    unsigned long long values[8];
    unsigned top = 0;
    MATHDX_UNROLL
    for (int i = 0; i < 8; ++i) {
      values[i] = same_bits<unsigned long long>(value_of_row(from, row, k + 4 * i + static_cast<int>(lane % 4)));
      top = greater(top, static_cast<unsigned>(values[i] >> 32 << 1) | (static_cast<unsigned>(values[i]) != 0 ? 1 : 0));
    }
    for (int lanes = 1; lanes < 4; lanes *= 2) top = greater(top, __shfl_xor_sync(all_lanes, top, lanes));
    exponent = top == 0 ? 0 : static_cast<int>(top >> 21) - 1023;
    is_usual = exponent > -400 && exponent < 400;

    MATHDX_UNROLL
    for (int i = 0; i < 8; ++i) {
      // Zeros and subnormals lie so far below a usual row's top that they are shifted out whole.
      const int below = exponent + 1023 - static_cast<int>(values[i] << 1 >> 53);
      const unsigned long long mantissa = (values[i] << 11 | 1ULL << 63) >> 1;
      const unsigned long long size = ((mantissa >> lesser(below + 62 - bits, 63)) + 1) >> 1;
      // With this offset, each byte is a digit from -128 to 127.
      constexpr unsigned long long offset = 0x8080808080808080;
      const unsigned long long digits = ((values[i] >> 63 != 0 ? 0 - size : size) + offset) ^ offset;
      MATHDX_UNROLL
      for (int nth = 0; nth < Digits; ++nth)
        put(words[Digits - 1 - nth][i / 4], i % 4, static_cast<unsigned>(digits >> nth / 4 * 32), nth % 4);
      // The products of a row of zeros are exact, so it must not fail the test.
      put(magnitudes[i / 4], i % 4, top == 0 ? 127 : static_cast<unsigned>(mantissa >> lesser(below + 56, 63)), 0);
    }
  }

 private:
  static MATHDX_DEVICE void put(unsigned& word, int place, unsigned from, int byte) {
    word = __byte_perm(word, from, 0x3210 ^ (place ^ (4 + byte)) << 4 * place);
  }
};

// Of 16 rows and 8 columns. Returns false in all lanes, and adds nothing, unless all sums are accurate enough.
template <int Digits>
MATHDX_DEVICE bool add_digit_products(double* acc, const row_digits<Digits> (&a)[2], const row_digits<Digits>& b,
                                      int needed, unsigned lane) {
  const auto add = [](int* sums, const unsigned* upper, const unsigned* lower, const unsigned* cols) MATHDX_LAMBDA {
    const unsigned rows[] = {upper[0], lower[0], upper[1], lower[1]};
    ptx::mma<digit_instruction>(sums, rows, cols);
  };
  int magnitudes[4] = {};
  add(magnitudes, a[0].magnitudes, a[1].magnitudes, b.magnitudes);
  const int least = lesser(lesser(magnitudes[0], magnitudes[1]), lesser(magnitudes[2], magnitudes[3]));
  if (!__all_sync(all_lanes, least >= needed && a[0].is_usual && a[1].is_usual && b.is_usual)) return false;

  // Four diagonals of pairs with equal weights fit an f64 exactly.
  constexpr int heavy = lesser(Digits, 4);
  long long totals[2][4] = {};
  MATHDX_UNROLL
  for (int diagonal = 0; diagonal < Digits; ++diagonal) {
    int sums[4] = {};
    MATHDX_UNROLL
    for (int nth = 0; nth <= diagonal; ++nth) add(sums, a[0].words[nth], a[1].words[nth], b.words[diagonal - nth]);
    long long* const total = totals[diagonal < heavy ? 0 : 1];
    MATHDX_UNROLL
    for (int i = 0; i < 4; ++i) total[i] = total[i] * 256 + sums[i];
  }
  MATHDX_UNROLL
  for (int i = 0; i < 4; ++i) {
    const int of_col = __shfl_sync(all_lanes, b.exponent, static_cast<int>(lane % 4 * 2 + i % 2) * 4);
    const int unit = a[i / 2].exponent + of_col + 2 - 2 * row_digits<Digits>::bits + 8 * (Digits - 1);
    auto sum = static_cast<double>(totals[0][i]);
    if constexpr (Digits > heavy)
      sum = fma(sum, static_cast<double>(1LL << 8 * (Digits - heavy)), static_cast<double>(totals[1][i]));
    acc[i] = fma(sum, __hiloint2double((unit + 1023) << 20, 0), acc[i]);
  }
  return true;
}

// The same block in f64 itself. `first` is the lane's first element.
template <class A, class B>
MATHDX_DEVICE void add_plain_products(double* acc, const A& a, const B& b, position first, int begin, int end) {
#pragma unroll 1
  for (int k = begin; k < end; ++k) {
    const double rows[] = {value_of_row(a, first.row, k), value_of_row(a, first.row + 8, k)};
    const double cols[] = {value_of_row(b, first.col, k), value_of_row(b, first.col + 1, k)};
    MATHDX_UNROLL
    for (int i = 0; i < 4; ++i) acc[i] = fma(rows[i / 2], cols[i % 2], acc[i]);
  }
}

template <math_plan Math, class A, class B>
MATHDX_DEVICE void multiply_digits(double* acc, const A& a, const B& b, unsigned thread) {
  if constexpr (A::in_registers) {
    misuse<"mantissa-bits", "with 'mantissa_bits', A must be a tensor; store the accumulator in shared memory first",
           A>{};
  } else {
    constexpr int digits = digits_for(Math.mantissa_bits);
    constexpr int length = Math.size.k;
    constexpr auto needed_in_step = static_cast<int>(needed_magnitudes(Math.mantissa_bits, digits, digit_step));
    constexpr auto needed_in_rest =
        static_cast<int>(needed_magnitudes(Math.mantissa_bits, digits, length % digit_step));
    constexpr int row_blocks = Math.tiles.rows.blocks, row_stride = Math.tiles.rows.block_stride;
    constexpr int col_blocks = Math.tiles.cols.blocks;
    const position warp = tiling(Math.tiles).warp_origin(thread);
#pragma unroll 1
    for (int k = 0; k < length; k += digit_step) {
      const int needed = k + digit_step <= length ? needed_in_step : needed_in_rest;
      MATHDX_UNROLL
      for (int i = 0; i < row_blocks; ++i) {
        const int row = warp.row + i * row_stride + static_cast<int>(unhoisted(thread) % warp_threads / 4);
        const row_digits<digits> rows[] = {{a, row, k, thread}, {a, row + 8, k, thread}};
        MATHDX_UNROLL
        for (int j = 0; j < col_blocks; ++j) {
          const auto lane = static_cast<int>(unhoisted(thread) % warp_threads);
          double* const block = acc + 4 * (i * col_blocks + j);
          const int col = warp.col + 8 * j;
          if (!add_digit_products(block, rows, row_digits<digits>(b, col + lane / 4, k, lane), needed, lane))
            add_plain_products(block, a, b, {row, col + lane % 4 * 2}, k, lesser(k + digit_step, length));
        }
      }
    }
  }
}

}  // namespace mathdx::detail
