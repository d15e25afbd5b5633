// acc += A B on ordinary arithmetic, from a register tile of each.
#pragma once

#include <mathdx/matmul/operand.hpp>

namespace mathdx::detail {

// A thread's rows of an operand, at `Depth` positions along k.
template <precision Sum, axis Axis, int Depth, class Operand>
struct fma_values {
  using term = value_type<format{Sum, Operand::kind.complex}>;
  term at[Axis.values()][Depth];

  MATHDX_DEVICE fma_values(const Operand& from, int first, int k) {
    const auto summand = [](const auto& x) MATHDX_LAMBDA {
      auto wide = static_cast<term>(widen(x));
      if constexpr (Operand::owes_conjugate) wide.imag(negative(wide.imag()));
      return wide;
    };
    constexpr axis along = Axis;
    constexpr int together = Operand::k_major ? 1 : Axis.run;
    constexpr int last_first = Axis.covered() - Axis.offset(Axis.values() - 1) - 1;
    MATHDX_UNROLL
    for (int i = 0; i < along.values(); i += together) {
      // Values beyond the tile are dropped, so any row will do for them.
      const bool overhangs = last_first + along.offset(i) + together > Operand::rows;
      const int row = overhangs ? lesser(first + along.offset(i), Operand::rows - together) : first;
      const int further = overhangs ? 0 : along.offset(i);
      if constexpr (Operand::k_major) {
        const auto read = from.template read<Depth, true>({row, 0}, {further, k});
        MATHDX_UNROLL
        for (int d = 0; d < Depth; ++d) at[i][d] = summand(read.values[d]);
      } else {
        MATHDX_UNROLL
        for (int d = 0; d < Depth; ++d) {
          const auto read = from.template read<together, false>({row, 0}, {further, k + d});
          MATHDX_UNROLL
          for (int j = 0; j < together; ++j) at[i + j][d] = summand(read.values[j]);
        }
      }
    }
  }
};

// One factor may be real beside a complex one.
template <class X, class Y, class Sum>
MATHDX_DEVICE Sum add_term(X x, Y y, Sum sum) {
  if constexpr (std::is_same_v<X, Y>) {
    return multiply_add(x, y, sum);
  } else if constexpr (std::is_same_v<Y, Sum>) {
    return {multiply_add(x, y.real(), sum.real()), multiply_add(x, y.imag(), sum.imag())};
  } else {
    return add_term(y, x, sum);
  }
}

template <math_plan Math, int Depth, int Begin, int End, int Unrolled, class Accumulated, class A, class B>
MATHDX_DEVICE void fma_steps(Accumulated* acc, const A& a, const B& b, position first) {
  constexpr axis rows = Math.tiles.rows;
  constexpr axis cols = Math.tiles.cols;
  constexpr int unrolled = Unrolled;
  if constexpr (Begin < End) {
#pragma unroll unrolled
    for (int k = Begin; k < End; k += Depth) {
      const fma_values<Math.accumulator.part, rows, Depth, A> from_a(a, first.row, k);
      const fma_values<Math.accumulator.part, cols, Depth, B> from_b(b, first.col, k);
      MATHDX_UNROLL
      for (int d = 0; d < Depth; ++d) {
        MATHDX_UNROLL
        for (int i = 0; i < rows.values(); ++i) {
          MATHDX_UNROLL
          for (int j = 0; j < cols.values(); ++j) {
            Accumulated& sum = acc[tiling(Math.tiles).index(i, j)];
            sum = add_term(from_a.at[i][d], from_b.at[j][d], sum);
          }
        }
      }
    }
  }
}

template <math_plan Math, class Accumulated, class A, class B>
MATHDX_DEVICE void multiply_fma(Accumulated* acc, const A& a, const B& b, unsigned thread) {
  constexpr axis rows = Math.tiles.rows;
  constexpr axis cols = Math.tiles.cols;
  // As deep as one vector load along k, where the registers allow.
  constexpr int step_bytes = (rows.values() + cols.values()) * static_cast<int>(sizeof(Accumulated));
  constexpr int depth = step_bytes <= 96 ? 4 : step_bytes <= 192 ? 2 : 1;
  constexpr int end = Math.size.k / depth * depth;
  constexpr int unrolled = clamped(2048 / (Math.tiles.values() * depth * (Math.accumulator.complex ? 4 : 1)), 1, 8);
  constexpr ab<int> runs{A::possible_run(A::k_major ? depth : rows.run),
                         B::possible_run(B::k_major ? depth : cols.run)};
  const position first = tiling(Math.tiles).origin(thread);
  if (a.template allows_runs<runs.a>() && b.template allows_runs<runs.b>()) {
    const auto aligned_a = a.template with_runs<runs.a>();
    const auto aligned_b = b.template with_runs<runs.b>();
    fma_steps<Math, depth, 0, end, unrolled>(acc, aligned_a, aligned_b, first);
    fma_steps<Math, greater(Math.size.k - end, 1), end, Math.size.k, 1>(acc, aligned_a, aligned_b, first);
  } else if constexpr (runs.a > A::known_run || runs.b > B::known_run) {
    fma_steps<Math, 1, 0, Math.size.k, 2>(acc, a, b, first);
  }
}

}  // namespace mathdx::detail
