// sums += A B on ordinary arithmetic, from a register tile of each.
#pragma once

#include <mathdx/matmul/operand.hpp>

namespace mathdx::detail {

// A thread's lines of an operand, at `Depth` positions along k.
template <class Sum, axis Axis, int Depth>
struct fma_values {
  Sum at[Axis.values()][Depth];

  template <class Operand>
  MATHDX_DEVICE fma_values(const Operand& from, int first, int k) {
    const auto summand = [](const auto& x) MATHDX_LAMBDA {
      auto wide = static_cast<Sum>(widen(x));
      if constexpr (Operand::owes_conjugate) wide.imag(negative(wide.imag()));
      return wide;
    };
    constexpr int together = Operand::k_major ? 1 : Axis.run;
    MATHDX_UNROLL
    for (int i = 0; i < Axis.values(); i += together) {
      // Sums beyond the tile are dropped, so any line will do for them.
      constexpr bool overhangs = Axis.covered() > Operand::lines;
      const int line = overhangs ? lesser(first + Axis.offset(i), Operand::lines - together) : first;
      const int further = overhangs ? 0 : Axis.offset(i);
      if constexpr (Operand::k_major) {
        const auto read = from.template read<Depth, true>(line, k, further);
        MATHDX_UNROLL
        for (int d = 0; d < Depth; ++d) at[i][d] = summand(read.values[d]);
      } else {
        MATHDX_UNROLL
        for (int d = 0; d < Depth; ++d) {
          const auto read = from.template read<together, false>(line, k + d, further);
          MATHDX_UNROLL
          for (int j = 0; j < together; ++j) at[i + j][d] = summand(read.values[j]);
        }
      }
    }
  }
};

template <math_plan Math, class Sum, class A, class B>
MATHDX_DEVICE void multiply_fma(Sum* sums, const A& a, const B& b, unsigned thread) {
  constexpr axis rows = Math.tiles.rows;
  constexpr axis cols = Math.tiles.cols;
  // As deep as one vector load along k, where the registers allow.
  constexpr int line_bytes = (rows.values() + cols.values()) * static_cast<int>(sizeof(Sum));
  constexpr int depth = power_of_two_in(Math.size.k, line_bytes <= 96 ? 4 : line_bytes <= 192 ? 2 : 1);
  constexpr int unrolled = clamped(2048 / (Math.tiles.values() * depth * (Math.sum.complex ? 4 : 1)), 1, 8);
  const position first = Math.tiles.origin(thread);
#pragma unroll unrolled
  for (int k = 0; k < Math.size.k; k += depth) {
    const fma_values<Sum, rows, depth> from_a(a, first.row, k);
    const fma_values<Sum, cols, depth> from_b(b, first.col, k);
    MATHDX_UNROLL
    for (int d = 0; d < depth; ++d) {
      MATHDX_UNROLL
      for (int i = 0; i < rows.values(); ++i) {
        MATHDX_UNROLL
        for (int j = 0; j < cols.values(); ++j) {
          Sum& sum = sums[Math.tiles.index(i, j)];
          sum = multiply_add(from_a.at[i][d], from_b.at[j][d], sum);
        }
      }
    }
  }
}

}  // namespace mathdx::detail
