// A or B as the code that multiplies sees it: rows by k, so B is transposed.
#pragma once

#include <mathdx/layout/tensor_views.hpp>
#include <mathdx/matmul/math_plan.hpp>
#include <mathdx/tile/fragment.hpp>
#include <mathdx/tile/functor.hpp>

namespace mathdx::detail {

template <format Kind, bool Conjugate, class Tensor, class Functor>
struct operand_rows {
  using tensor_type = Tensor;
  using layout = typename Tensor::layout_type;
  static constexpr format kind = Kind;
  static constexpr bool in_registers = false;
  static constexpr int rows = Tensor::rows;
  static constexpr bool k_major = layout::order == row_major;
  // The lowest integer has no negative, so integers are read as they are, and conjugated in the accumulator's type.
  static constexpr bool owes_conjugate = Conjugate && !is_floating(Kind.part);
  static constexpr bool has_functor = !std::is_same_v<Functor, unchanged_t>;
  // Whether an instruction can take the stored bits as they are.
  static constexpr bool verbatim = format_stored<Tensor> == Kind && !Kind.complex && !has_functor && !layout::bounded;

  Tensor t;
  Functor functor;
  // A pipeline's stages hold zeros from here on, which a functor must not see.
  int k_end = Tensor::cols;

  MATHDX_DEVICE element<Kind> prepared(element<format_stored<Tensor>> stored, int k) const {
    const auto x = narrow<Kind>(apply_functor<Functor, typename Tensor::value_type>(functor, stored));
    return has_functor && k >= k_end ? element<Kind>{} : conjugated_if<Conjugate != owes_conjugate>(x);
  }

  // The part of a distance between rows over which a swizzle repeats. Moving the pointer by it leaves the compiler one
  // address and a constant, where it would keep an address for each row in a register.
  static constexpr int whole_periods(int distance) {
    return layout::linear || layout::bounded ? 0 : distance / layout::row_period * layout::row_period;
  }

  // `Count` values from (row + further, k), along k or else along the rows; both are multiples of it where a run is
  // read.
  template <int Count, bool AlongK>
  MATHDX_DEVICE run<Kind, Count> read(int row, int k, int further = 0) const {
    const int skipped = whole_periods(further);
    row += further - skipped;
    constexpr int length = k_major == AlongK && !layout::bounded ? power_of_two_in(Count, static_run<Tensor>) : 1;
    run<Kind, Count> out;
    MATHDX_UNROLL
    for (int i = 0; i < Count; i += length) {
      const position at{row + (AlongK ? 0 : i), k + (AlongK ? i : 0)};
      if constexpr (layout::bounded) {
        out.values[i] =
            contains(t, at.row, at.col) ? prepared(read_element(t, at.row, at.col), at.col) : element<Kind>{};
      } else {
        const auto stored = read_run<length>(shifted(t, skipped, 0), at.row, at.col);
        MATHDX_UNROLL
        for (int j = 0; j < length; ++j) out.values[i + j] = prepared(stored.values[j], at.col + (AlongK ? j : 0));
      }
    }
    return out;
  }
};

// Another product's accumulator as A. It lies in a thread just as a 16-bit A does, so it only needs narrowing.
template <format Kind, class Layout>
struct operand_registers {
  static constexpr format kind = Kind;
  static constexpr bool in_registers = true;
  static constexpr int steps = ceil_div(Layout::cols, 16);

  // By block of 16 rows, step of 16 along k, and register of the instruction.
  unsigned words[Layout::tiles.rows.blocks][steps][4];

  template <class Values>
  MATHDX_DEVICE explicit operand_registers(const Values& from) {
    using T = typename Values::value_type;
    const int room = Layout::cols - Layout::origin().col;
    MATHDX_UNROLL
    for (int i = 0; i < Layout::row_values; ++i) {
      MATHDX_UNROLL
      for (int block = 0; block < 2 * steps; ++block) {
        words[i / 2][block / 2][block % 2 * 2 + i % 2] =
            same_bits<unsigned>(narrow_run<Kind, 2>([&](int j) MATHDX_LAMBDA {
              const bool inside = 8 * block + 8 <= Layout::cols || (8 * block < Layout::cols && 8 * block + j < room);
              return inside ? from[Layout::index(i, 2 * block + j)] : convert<T>(0);
            }));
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
