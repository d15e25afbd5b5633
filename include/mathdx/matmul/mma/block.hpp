// The instructions that add one step's product to a block of 16 by 8 values, of which a thread has four.
#pragma once

#include <mathdx/matmul/mma/operand.hpp>

namespace mathdx::detail {

template <precision P, class Word>
MATHDX_DEVICE Word negated(Word word) {
  static_assert(is_floating(P));
  if constexpr (P == f64) {
    return -word;
  } else {
    return word ^ (bytes_of(P) == 1 ? 0x80808080 : bytes_of(P) == 2 ? 0x80008000 : 0x80000000);
  }
}

// Rows g and g + 8 of two columns. An instruction with eight rows runs twice.
template <int Row, class Real, class Word, int AlongK>
MATHDX_DEVICE void mma_real(Real* acc, const Word (&a)[2][AlongK], const Word (&b)[AlongK]) {
  if constexpr (instructions[Row].m == 8) {
    ptx::mma<Row>(acc, a[0], b);
    ptx::mma<Row>(acc + 2, a[1], b);
  } else {
    Word interleaved[2 * AlongK];
    MATHDX_UNROLL
    for (int i = 0; i < 2 * AlongK; ++i) interleaved[i] = a[i % 2][i / 2];
    ptx::mma<Row>(acc, interleaved, b);
  }
}

// An 8-bit integer cannot hold its negative, so the sums change sign around each product that is subtracted.
template <math_plan Math, int Row, class Real, class A, class B>
MATHDX_DEVICE void mma_parts(Real (&sums)[2][4], const A& a, const B& b, int group) {
  constexpr bool is_integer = !is_floating(Math.accumulator.part);
  const auto add = [&](bool subtracts, int of_a, int of_b) MATHDX_LAMBDA {
    Real* const to = sums[of_a ^ of_b];
    const auto flip = [&]() MATHDX_LAMBDA {
      MATHDX_UNROLL
      for (int i = 0; i < 4; ++i) to[i] = is_integer && subtracts ? negative(to[i]) : to[i];
    };
    typename B::word from_b[B::along_k];
    MATHDX_UNROLL
    for (int i = 0; i < B::along_k; ++i) {
      from_b[i] = b.at[of_b][group][i];
      if constexpr (!is_integer) from_b[i] = subtracts ? negated<Math.formats.b.part>(from_b[i]) : from_b[i];
    }
    flip();
    mma_real<Row>(to, a.at[of_a], from_b);
    flip();
  };
  // Floating operands come conjugated.
  constexpr ab<bool> conjugate{is_integer && Math.conjugate.a, is_integer && Math.conjugate.b};
  add(false, 0, 0);
  if constexpr (B::parts == 2) add(conjugate.b, 0, 1);
  if constexpr (A::parts == 2 && B::parts == 2) add(conjugate.a == conjugate.b, 1, 1);
  if constexpr (A::parts == 2) add(conjugate.a, 1, 0);
}

template <math_plan Math, int Row, class Accumulated, class A, class B>
MATHDX_DEVICE void mma_block(Accumulated* acc, const A& a, const B& b, int group) {
  using real = real_type<instructions[Row].sum>;
  real sums[2][4]{};
  MATHDX_UNROLL
  for (int i = 0; i < (Math.promote ? 0 : 4); ++i) {
    if constexpr (Math.accumulator.complex) {
      sums[0][i] = acc[i].real();
      sums[1][i] = acc[i].imag();
    } else {
      sums[0][i] = static_cast<real>(acc[i]);
    }
  }
  if constexpr (Math.splits) {
    real small[2][4]{};
    mma_parts<Math, Row>(small, a.low, b.high, group);
    mma_parts<Math, Row>(sums, a.high, b.high, group);
    mma_parts<Math, Row>(small, a.high, b.low, group);
    MATHDX_UNROLL
    for (int i = 0; i < 8; ++i) sums[i / 4][i % 4] = joined(sums[i / 4][i % 4], small[i / 4][i % 4]);
  } else {
    mma_parts<Math, Row>(sums, a, b, group);
  }
  MATHDX_UNROLL
  for (int i = 0; i < 4; ++i) {
    Accumulated result;
    if constexpr (Math.accumulator.complex) {
      result = {sums[0][i], sums[1][i]};
    } else {
      result = static_cast<Accumulated>(sums[0][i]);
    }
    acc[i] = Math.promote ? acc[i] + result : result;
  }
}

}  // namespace mathdx::detail
