// acc += A B by mma.sync, each warp on its own part of the tile.
#pragma once

#include <mathdx/matmul/mma/block.hpp>

namespace mathdx::detail {

// Complex values that fill their registers need no sorting into parts. B's (real, imaginary) stand for two positions
// along k, against the rows (real, -imaginary) and (imaginary, real) of A, which give the two parts of the values.
// A's registers take moves to set up, so each set serves all columns in a row.
template <math_plan Math, int Row, mma_loading Loading, class Accumulated, class A, class B>
MATHDX_DEVICE void mma_interleaved_step(Accumulated* acc, const A& a, const B& b, int k, int within, unsigned thread) {
  constexpr axis rows = Math.tiles.rows;
  constexpr int col_blocks = Math.tiles.cols.blocks;
  const position warp = tiling(Math.tiles).warp_origin(thread);
  const unsigned lane = thread % warp_threads;
  using registers = mma_registers<Row, A::kind>;
  using word = typename registers::word;
  // ptxas would make a plain copy again for each instruction that uses it.
  const unsigned all_ones = opaque_ones();
  const auto copy_of = [&](word x) MATHDX_LAMBDA {
    auto halves = same_bits<run<format{u32}, sizeof(word) / 4>>(x);
    MATHDX_UNROLL
    for (auto& each : halves.values) each.parts[0] &= all_ones;
    return same_bits<word>(halves);
  };
  MATHDX_UNROLL
  for (int half = 0; half < registers::along_k; ++half) {
    word from_b[col_blocks][2];
    MATHDX_UNROLL
    for (int j = 0; j < col_blocks; ++j) {
      const auto loaded = load_rows<Math, Row, Loading, 1, false>(b, {warp.col, 8 * j, k, within, lane});
      from_b[j][0] = loaded.at[0][0][half];
      from_b[j][1] = loaded.at[1][0][half];
    }
    MATHDX_UNROLL
    for (int i = 0; i < 2 * rows.blocks; ++i) {
      if (i / 2 * rows.block_stride + i % 2 * 8 >= A::rows) continue;
      const auto loaded =
          load_rows<Math, Row, Loading, 2, true>(a, {warp.row, i / 2 * rows.block_stride, k, within, lane});
      const word real = loaded.at[0][i % 2][half];
      const word imaginary = loaded.at[1][i % 2][half];
      const word from_a[] = {real, imaginary, copy_of(negated<Math.formats.a.part>(imaginary)), copy_of(real)};
      MATHDX_UNROLL
      for (int j = 0; j < col_blocks; ++j) {
        Accumulated* const pair = acc + 4 * (i / 2 * col_blocks + j) + 2 * (i % 2);
        real_type<Math.accumulator.part> parts[] = {pair[0].real(), pair[1].real(), pair[0].imag(), pair[1].imag()};
        ptx::mma<Math.mma>(parts, from_a, from_b[j]);
        pair[0] = {parts[0], parts[2]};
        pair[1] = {parts[1], parts[3]};
      }
    }
  }
}

template <math_plan Math, int Row, mma_loading Loading, class Accumulated, class A, class B>
MATHDX_DEVICE void mma_sorted_step(Accumulated* acc, const A& a, const B& b, int k, int within, unsigned thread) {
  constexpr axis rows = Math.tiles.rows;
  constexpr int col_blocks = Math.tiles.cols.blocks;
  const position warp = tiling(Math.tiles).warp_origin(thread);
  const unsigned lane = thread % warp_threads;
  const auto rows_of_a = [&](int block) MATHDX_LAMBDA {
    return load_rows<Math, Row, Loading, 2, true>(a, {warp.row, block * rows.block_stride, k, within, lane});
  };
  decltype(rows_of_a(0)) from_a[rows.blocks];
  MATHDX_UNROLL
  for (int i = 0; i < rows.blocks; ++i) from_a[i] = rows_of_a(i);
  MATHDX_UNROLL
  for (int j = 0; j < col_blocks; j += 2) {
    const bool both = col_blocks % 2 == 0 || j + 1 < col_blocks;
    const mma_place at{warp.col, 8 * j, k, within, lane};
    const auto from_b =
        both ? load_rows<Math, Row, Loading, 2, false>(b, at) : load_rows<Math, Row, Loading, 1, false>(b, at);
    MATHDX_UNROLL
    for (int i = 0; i < 2 * rows.blocks; ++i) {
      if (both || i % 2 == 0)
        mma_block<Math, Row>(acc + 4 * (i / 2 * col_blocks + j + i % 2), from_a[i / 2], from_b, i % 2);
    }
  }
}

// From k = `Begin` to `End`, in whole steps of the instruction of `Row` and whole spans of the order.
template <math_plan Math, int Row, mma_loading Loading, int Begin, int End, int Unrolled, class Accumulated, class A,
          class B>
MATHDX_DEVICE void mma_steps(Accumulated* acc, const A& a, const B& b, unsigned thread) {
  constexpr int step = instructions[Row].k;
  constexpr int span = greater(step, Loading.order.span());
  constexpr int unrolled = A::in_registers ? greater((End - Begin) / span, 1) : greater(Unrolled * step / span, 1);
  constexpr bool interleaves = A::kind.complex && B::kind.complex && bytes_of(Math.formats.a.part) >= 4 &&
                               instructions[Row].m == 16 && !Math.splits;
  if constexpr (Begin < End) {
#pragma unroll unrolled
    for (int k = Begin; k < End; k += span) {
      MATHDX_UNROLL
      for (int within = 0; within < span; within += step) {
        if constexpr (interleaves) {
          mma_interleaved_step<Math, Row, Loading>(acc, a, b, k, within, thread);
        } else {
          mma_sorted_step<Math, Row, Loading>(acc, a, b, k, within, thread);
        }
      }
    }
  }
}

// The operand with the runs that a loading wants.
template <int Run, class Operand>
MATHDX_DEVICE decltype(auto) with_runs(const Operand& from) {
  if constexpr (Operand::in_registers) {
    return from;
  } else {
    return from.template with_runs<Run>();
  }
}

template <int Run, class Operand>
MATHDX_DEVICE bool allows_runs(const Operand& from) {
  if constexpr (Operand::in_registers) {
    return true;
  } else {
    return from.template allows_runs<Run>() &&
           (!may_use_ldmatrix<Operand>() || Operand::layout::swizzled || __isShared(from.t.data()));
  }
}

template <int Run, class Operand>
constexpr bool always_allows_runs() {
  if constexpr (Operand::in_registers) {
    return true;
  } else {
    return Run <= Operand::known_run && (!may_use_ldmatrix<Operand>() || Operand::layout::swizzled);
  }
}

// Covers k from `Begin` on.
template <math_plan Math, int Begin = 0, class Accumulated, class A, class B>
MATHDX_DEVICE void multiply_mma(Accumulated* acc, const A& a, const B& b, unsigned thread) {
  constexpr int step = instructions[Math.mma].k;
  constexpr int along_k = registers_along_k(instructions[Math.mma]);
  constexpr int count = Math.size.k - Begin;
  constexpr mma_loading best = best_loading<A, B>(along_k, count, {Math.tiles.rows.blocks, Math.tiles.cols.blocks});
  constexpr ab<int> runs{wanted_run<A>(along_k, best.order, best.skews.a),
                         wanted_run<B>(along_k, best.order, best.skews.b)};
  // An A in registers dictates the order.
  constexpr k_order plain = A::in_registers ? best.order : k_order{};
  constexpr int span = greater(step, best.order.span());
  constexpr int spans_end = Begin + count / span * span;
  constexpr int end = A::in_registers ? spans_end : Begin + count / step * step;
  constexpr int unrolled = clamped(1024 / Math.tiles.values(), 1, 8);
  const bool is_aligned = allows_runs<runs.a>(a) && allows_runs<runs.b>(b);
  if (is_aligned) {
    mma_steps<Math, Math.mma, best, Begin, spans_end, unrolled>(acc, with_runs<runs.a>(a), with_runs<runs.b>(b),
                                                                thread);
    mma_steps<Math, Math.mma, mma_loading{}, spans_end, end, unrolled>(acc, a, b, thread);
  } else if constexpr (!always_allows_runs<runs.a, A>() || !always_allows_runs<runs.b, B>()) {
    mma_steps<Math, Math.mma, mma_loading{.order = plain}, Begin, end, 1>(acc, a, b, thread);
  }

  constexpr int rest = Math.size.k - end;
  if constexpr (rest * Math.formats.b.bytes() == max_vector_bytes && may_use_ldmatrix<B>() && plain.span() == 4) {
    if (is_aligned) return mma_steps<Math, Math.mma, mma_loading{mma_loads::half}, end, end + 1, 1>(acc, a, b, thread);
  }
  constexpr int last_row = 2 * rest <= step && !A::in_registers ? shorter_instruction(Math.mma) : Math.mma;
  constexpr mma_loads last =
      rest == instructions[last_row].k && !A::in_registers ? mma_loads::by_value : mma_loads::partial;
  mma_steps<Math, last_row, mma_loading{last, {}, plain}, end, Math.size.k, 1>(acc, a, b, thread);
}

}  // namespace mathdx::detail
