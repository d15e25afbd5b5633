// A or B as the code that multiplies sees it: rows by k, so B is transposed.
#pragma once

#include <mathdx/layout/halves.hpp>
#include <mathdx/layout/tensor_views.hpp>
#include <mathdx/matmul/math_plan.hpp>
#include <mathdx/tile/fragment.hpp>
#include <mathdx/tile/functor.hpp>

namespace mathdx::detail {

// Runs of `Run` elements are known to be aligned.
template <format Kind, bool Conjugate, class Tensor, class Functor, int Run = static_run<Tensor>>
struct operand_rows {
  using tensor_type = Tensor;
  using layout = typename Tensor::layout_type;
  static constexpr format kind = Kind;
  static constexpr bool in_registers = false;
  static constexpr int rows = Tensor::rows;
  static constexpr int known_run = Run;
  static constexpr bool k_major = layout::order == row_major;
  static constexpr bool is_split = holds_halves<Tensor>;
  static constexpr bool needs_fence = !Tensor::queued;  // before WGMMA reads it
  // The lowest integer has no negative, so integers are read as they are, and conjugated in the accumulator's type.
  static constexpr bool owes_conjugate = Conjugate && !is_floating(Kind.part);
  static constexpr bool is_conjugated = Kind.complex && Conjugate != Tensor::conjugated;
  static constexpr bool has_functor = !std::is_same_v<Functor, unchanged_t>;
  // Whether an instruction can take the stored bits as they are.
  static constexpr bool verbatim =
      (format_stored<Tensor> == Kind || is_split) && !has_functor && !layout::bounded && !layout::planar;

  Tensor t;
  Functor functor;
  // A pipeline's stages hold zeros from here on, which a functor must not see.
  int k_end = Tensor::cols;

  // The longest run up to `limit` that its pointer and its leading dimension might allow.
  static constexpr int possible_run(int limit) { return layout::bounded || is_split ? 1 : longest_run<Tensor>(limit); }
  template <int Longer>
  MATHDX_DEVICE bool allows_runs() const {
    return Longer <= Run || has_runs<Longer>(t);
  }
  // Where it `allows_runs`.
  template <int Longer>
  MATHDX_DEVICE operand_rows<Kind, Conjugate, Tensor, Functor, greater(Run, Longer)> with_runs() const {
    return {t, functor, k_end};
  }

  MATHDX_DEVICE element<Kind> prepared(element<format_stored<Tensor>> stored, int k) const {
    const auto x = narrow<Kind>(apply_functor<Functor, typename Tensor::value_type>(functor, stored));
    return has_functor && k >= k_end ? element<Kind>{} : conjugated_if<Conjugate != owes_conjugate>(x);
  }

  // The part of a distance over which the layout repeats.
  static constexpr position whole_periods(position distance) {
    if (layout::bounded) return {};
    // A stage's halves repeat in groups.
    constexpr int col_period = is_split ? greater(layout::col_period, floats_in_group) : layout::col_period;
    return {distance.row & -layout::row_period, distance.col & -col_period};
  }

  // The lanes of a warp differ in `own` and agree in `further`. Moving the pointer by the latter leaves the compiler
  // one address and constants, where it would keep an address for each row in a register.
  MATHDX_DEVICE auto moved(position& own, position further) const {
    const position skipped = whole_periods(further);
    if constexpr (layout::linear && !layout::bounded) {
      const auto from_own = shifted(t, own.row, own.col);
      own = {};
      return shifted(shifted(from_own, 0, further.col), further.row, 0);
    } else {
      own = {own.row + (further.row - skipped.row), own.col + (further.col - skipped.col)};
      return shifted(t, skipped.row, skipped.col);
    }
  }

  // `Count` values from the sum of two positions, along k or else along the rows. Both are multiples of it where a run
  // is read.
  template <int Count, bool AlongK>
  MATHDX_DEVICE run<Kind, Count> read(position own, position further) const {
    constexpr int length = k_major == AlongK && !layout::bounded ? power_of_two_in(Count, is_split ? 1 : Run) : 1;
    run<Kind, Count> out;
    MATHDX_UNROLL
    for (int i = 0; i < Count; i += length) {
      const int k = own.col + further.col + (AlongK ? i : 0);
      position at = own;
      const auto from = moved(at, {further.row + (AlongK ? 0 : i), further.col + (AlongK ? i : 0)});
      if constexpr (is_split) {
        MATHDX_UNROLL
        for (int part = 0; part < (Kind.complex ? 2 : 1); ++part)
          out.values[i].parts[part] = float_bits(joined(read_halves(from, at.row, at.col, part)));
        out.values[i] = conjugated_if<Conjugate>(out.values[i]);
      } else if constexpr (layout::bounded) {
        out.values[i] = contains(t, at.row, at.col) ? prepared(read_element(t, at.row, at.col), k) : element<Kind>{};
      } else {
        const auto stored = read_run<length>(from, at.row, at.col);
        MATHDX_UNROLL
        for (int j = 0; j < length; ++j) out.values[i + j] = prepared(stored.values[j], k + (AlongK ? j : 0));
      }
    }
    return out;
  }
};

template <precision P>
using operand_word = std::conditional_t<P == f64, double, unsigned>;

// Another product's accumulator as A. It lies in a thread just as a 16-bit A does, so it only needs narrowing. Of wider
// values a lane holds two neighbours along k, where the instruction expects them four apart. Of bytes it expects four
// neighbours, so until `gather_bytes` a word holds two of each of its two rows.
template <format Kind, class Layout>
struct operand_registers {
  using word = operand_word<Kind.part>;
  static constexpr format kind = Kind;
  static constexpr bool in_registers = true;
  static constexpr bool is_split = false;
  static constexpr bool needs_fence = false;
  static constexpr int per_word = values_per_register(Kind.part);
  static constexpr int step = 8 * per_word;
  static constexpr int steps = ceil_div(Layout::cols, step);

  // By block of 16 rows, step along k, and register of the instruction.
  word words[Layout::tiles.rows.blocks][steps][4];

  template <class Values>
  MATHDX_DEVICE explicit operand_registers(const Values& from) {
    using T = typename Values::value_type;
    const int room = Layout::cols - Layout::origin().col;
    MATHDX_UNROLL
    for (int i = 0; i < Layout::row_values; ++i) {
      MATHDX_UNROLL
      for (int nth = 0; nth < 2 * steps; ++nth) {
        word& own = words[i / 2][nth / 2][nth % 2 * 2 + i % 2];
        // As `converted` wrote them.
        if constexpr (std::is_same_v<Values, fragment<value_type<Kind>, Layout>> && Layout::cols % step == 0 &&
                      per_word > 1) {
          const int first = per_word == 4 ? Layout::index(i / 2 * 2, 4 * nth + i % 2 * 2) : Layout::index(i, 2 * nth);
          __builtin_memcpy(&own, &from[first], sizeof(word));
          continue;
        }
        own = same_bits<word>(narrow_run<Kind, per_word>([&](int j) MATHDX_LAMBDA {
          const int row = per_word == 4 ? i / 2 * 2 + j / 2 : i;
          const int value = nth * per_word + (per_word == 4 ? i % 2 * 2 + j % 2 : j);
          const int first = value / 2 * 8;
          const bool inside = first + 8 <= Layout::cols || (first < Layout::cols && first + value % 2 < room);
          return inside ? from[Layout::index(row, value)] : convert<T>(0);
        }));
      }
    }
  }

  // By whole warps. Lanes 0 and 1 of each four take the first eight of 16 columns, and the others the rest.
  MATHDX_DEVICE void gather_bytes() {
    const unsigned lane = thread_in_block() % 4;
    const bool is_odd = lane % 2 != 0, is_upper = lane >= 2;
    const auto source = static_cast<int>(lane % 2 * 2 + lane / 2);
    MATHDX_UNROLL
    for (auto& block : words) {
      MATHDX_UNROLL
      for (int i = 0; i < 2 * steps; ++i) {
        word* const pair = block[i / 2] + i % 2 * 2;
        const word x = __shfl_sync(all_lanes, is_odd ? pair[1] : pair[0], source, 4);
        const word y = __shfl_sync(all_lanes, is_odd ? pair[0] : pair[1], source ^ 1, 4);
        pair[0] = ptx::permute_bytes(x, y, is_upper ? 0x1054 : 0x5410);
        pair[1] = ptx::permute_bytes(x, y, is_upper ? 0x3276 : 0x7632);
      }
    }
  }
};

template <math_plan Math, class A, class Functor = unchanged_t>
MATHDX_DEVICE auto operand_a(const A& a, const Functor& functor = {}) {
  if constexpr (any_fragment<A>) {
    return operand_registers<Math.formats.a, typename A::register_layout>(fragment_of(a));
  } else {
    return operand_rows<Math.formats.a, Math.conjugate.a, A, Functor>{a, functor};
  }
}

template <math_plan Math, class B, class Functor = unchanged_t>
MATHDX_DEVICE auto operand_b(const B& b, const Functor& functor = {}) {
  const auto rows = transposed_tensor<false>(b);
  return operand_rows<Math.formats.b, Math.conjugate.b, std::remove_const_t<decltype(rows)>, Functor>{rows, functor};
}

}  // namespace mathdx::detail
