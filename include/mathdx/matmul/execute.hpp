// The forms of `execute`: tells them apart, checks their arguments, and brings them to `multiply`.
#pragma once

#include <mathdx/matmul/operand.hpp>
#include <mathdx/tile/accumulator.hpp>
#ifdef __CUDA_ARCH__
#include <mathdx/matmul/multiply.hpp>
#endif

namespace mathdx::detail {

template <class T>
concept pointer_like = std::is_pointer_v<std::decay_t<T>>;

template <class MM>
struct executor {
  static constexpr math_plan math = MM::planned.detail.math;
  static constexpr mnk<int> size{MM::m, MM::n, MM::k};
  using accumulator_type = typename MM::accumulator_type;
  using layout = typename accumulator_type::register_layout;
  using sum = typename accumulator_type::value_type;

  template <class A>
  static constexpr bool check_chained() {
    using from = typename A::register_layout;
    if constexpr (from::rows != size.m || from::cols != size.k) {
      misuse<"shape", "A is %0x%1, but must be %2x%3", value<from::rows>, value<from::cols>, value<size.m>,
             value<size.k>>{};
    } else if constexpr (!check_whole_operand<from, layout>()) {
    } else if constexpr (math.accumulator.complex || math.mma == no_instruction) {
      misuse<"chain", "A can be in registers only for a real product on tensor cores; store it first", MM, A>{};
    } else if constexpr (from::tiles.cols.warps != 1 || from::tiles.cols.skipped != 0 || math.tiles.cols.warps != 1) {
      misuse<"chain", "the rows of A are in other threads than this product's; give both '.whole_rows = true'", MM,
             A>{};
    } else if constexpr (!from::tiles.rows.has_same_owners(math.tiles.rows)) {
      misuse<"chain",
             "A and this product both have whole rows, but in other threads; give both an m that is a multiple of 64 "
             "and a precision of tensor cores, or store A first",
             MM, A>{};
    } else {
      return true;
    }
    return false;
  }

  template <class A, class B>
  static constexpr bool check_inputs() {
    if constexpr (MM::with_pipeline) {
      misuse<"execute", "a pipelined product runs through for_each_tile or get_tile, not execute", MM, A>{};
      return false;
    } else if constexpr (any_fragment<A>) {
      if constexpr (!check_chained<A>()) return false;
    } else if constexpr (!check_input_tile<"A", A, extents{size.m, size.k}, math.formats.a>()) {
      return false;
    }
    return true;
  }

  template <class A, class B>
  static constexpr bool check_operands() {
    if constexpr (check_inputs<A, B>()) return check_input_tile<"B", B, extents{size.k, size.n}, math.formats.b>();
    return false;
  }

  template <class A>
  static MATHDX_DEVICE unsigned rows_outside(const A& a) {
    if constexpr (any_fragment<A>) {
      return edge_of_values(a).rows;
    } else {
      return edge_of(a).rows;
    }
  }

  // A raw pointer stands for the plain layout.
  template <operand Which, class T>
  static MATHDX_DEVICE decltype(auto) as_tensor(T& given, auto... ld) {
    if constexpr (pointer_like<T>) {
      return make_tensor(static_cast<std::decay_t<T&>>(given), MM::template shared_layout<Which>(ld...));
    } else {
      return static_cast<const T&>(given);
    }
  }

  template <bool Async, class A, class B, class Accs, class LoadA = unchanged_t, class LoadB = unchanged_t,
            class... More>
  static MATHDX_DEVICE void add(bool adds, const A& a, const B& b, Accs& acc, const LoadA& load_a = {},
                                const LoadB& load_b = {}, const More&... /*more*/) {
    if constexpr (sizeof...(More) > 0) {
      misuse<"execute", "without C in memory execute takes two functors at most, for loading A and B", MM, More...>{};
    } else if constexpr (std::is_const_v<Accs>) {
      misuse<"const", "the accumulator is written, so it cannot be const", Accs>{};
    } else if constexpr (any_fragment<A> && !std::is_same_v<LoadA, unchanged_t>) {
      misuse<"functor", "an A in registers takes no load functor; use its transform", LoadA>{};
    } else if constexpr (!check_operands<A, B>()) {
    } else if constexpr (check_fragment_of<"the accumulator", Accs, layout>() && device_pass) {
      auto& values = fragment_of(acc);
      if constexpr (any_accumulator<Accs>) {
        if constexpr (!std::remove_cvref_t<decltype(place_of(acc))>::in_pipeline)
          place_of(acc).cover({rows_outside(a), edge_of(b).cols});
      }
      if constexpr (std::is_same_v<std::remove_reference_t<decltype(values)>,
                                   fragment<sum, typename Accs::register_layout>>) {
        multiply<math, Async>(values, operand_a<math>(a, load_a), operand_b<math>(b, load_b), adds);
      } else {
        auto wide = converted<sum>(values);
        multiply<math, false>(wide, operand_a<math>(a, load_a), operand_b<math>(b, load_b));
        copy_fragment(wide, values);
      }
    }
  }

  template <class Alpha, class A, class B, class Beta, class C, class LoadA = unchanged_t, class LoadB = unchanged_t,
            class... ForC>
  static MATHDX_DEVICE void gemm(const Alpha& alpha, const A& a, const B& b, const Beta& beta, const C& c,
                                 const LoadA& load_a = {}, const LoadB& load_b = {}, const ForC&... for_c) {
    if constexpr (sizeof...(ForC) > 2) {
      misuse<"execute", "execute takes four functors at most: for loading A, B and C, and for storing C", MM,
             ForC...>{};
    } else if constexpr (check_operands<A, B>()) {
      accumulator_type acc;
      if (!is_zero(alpha)) add<false>(false, a, b, acc, load_a, load_b);
      // The accumulator is then zero, and a factor that cannot be zero spares a select for each value.
      const auto factor = is_zero(alpha) ? decltype(widen(alpha))(1) : widen(alpha);
      blend_into(acc.get_results(), factor, beta, c, for_c...);
      if constexpr (any_tensor<C>) set_edge(c, {});
    }
  }

  // (alpha, a, b, beta, c, functors...) or (alpha, a, lda, b, ldb, beta, c, ldc, functors...)
  template <class Alpha, class A, class Third, class Fourth, class Fifth, class... Rest>
  static MATHDX_DEVICE void scaled_form(const Alpha& alpha, A& a, Third& third, Fourth& fourth, Fifth& fifth,
                                        Rest&... rest) {
    if constexpr (!whole_number<std::remove_const_t<Third>>) {
      gemm(alpha, as_tensor<operand::a>(a), as_tensor<operand::b>(third), fourth, as_tensor<operand::c>(fifth),
           rest...);
    } else if constexpr (sizeof...(Rest) < 3 || !pointer_like<A> || !pointer_like<Fourth>) {
      misuse<"execute", "with leading dimensions execute takes pointers: (alpha, a, lda, b, ldb, beta, c, ldc)", MM,
             A>{};
    } else {
      [&](const auto& beta, auto& c, long long ldc, const auto&... functors) MATHDX_LAMBDA {
        gemm(alpha, as_tensor<operand::a>(a, third), as_tensor<operand::b>(fourth, fifth), beta,
             as_tensor<operand::c>(c, ldc), functors...);
      }(rest...);
    }
  }

  // (a, b, acc, functors...) or (a, b, functors...)
  template <bool Async, class A, class B, class... Rest>
  static MATHDX_DEVICE auto summing_form(A& a, B& b, Rest&... rest) {
    if constexpr (any_fragment<nth_type<0, Rest..., void>>) {
      add<Async>(true, as_tensor<operand::a>(a), as_tensor<operand::b>(b), rest...);
    } else {
      accumulator_type acc;
      if constexpr ((any_tensor<std::remove_const_t<Rest>> || ...) || (pointer_like<Rest> || ...)) {
        misuse<"execute", "C in memory needs factors: execute(alpha, a, b, beta, c)", MM, A>{};
      } else {
        add<Async>(false, as_tensor<operand::a>(a), as_tensor<operand::b>(b), acc, rest...);
      }
      return acc;
    }
  }

  template <bool Async, class... Args>
  static MATHDX_DEVICE auto run(Args&... args) {
    constexpr bool has_alpha = scalar<std::remove_const_t<nth_type<0, Args..., void>>>;
    if constexpr (Async && MM::execution == per_thread) {
      misuse<"execute", "a thread runs its own product to the end; use execute instead of execute_async", MM>{};
      return accumulator_type();
    } else if constexpr (has_alpha && sizeof...(Args) >= 5 && !Async) {
      scaled_form(args...);
    } else if constexpr (!has_alpha && sizeof...(Args) >= 2) {
      return summing_form<Async>(args...);
    } else {
      misuse<"execute", "%0",
             std::conditional_t<Async, words<"execute_async takes (a, b) or (a, b, acc)">,
                                words<"execute takes (a, b), (a, b, acc), (alpha, a, b, beta, c) or (alpha, a, lda, b, "
                                      "ldb, beta, c, ldc)">>>{};
      return accumulator_type();
    }
  }
};

}  // namespace mathdx::detail
