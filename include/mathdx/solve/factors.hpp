// What a solver's `factor` gives: the calls that use a matrix's factors, and the checks of their arguments.
#pragma once

#include <mathdx/solve/action.hpp>
#include <mathdx/solve/problem.hpp>
// The host pass generates no device code, and is spared the reading.
#ifdef __CUDA_ARCH__
#include <mathdx/solve/apply.hpp>
#include <mathdx/solve/diagonal.hpp>
#include <mathdx/solve/methods.hpp>
#include <mathdx/solve/transfer.hpp>
#endif

namespace mathdx::detail {

// The factors lie in the solver's shared memory until its next `factor` or `inverse()`.
template <class Solver, class Plans>
class MATHDX_KIND("factors") factors {
  using held = problem<Plans>;
  using threads = typename held::threads;
  static constexpr solve_method method = Plans::plan.method;
  static constexpr int m = Plans::plan.m, n = Plans::plan.n;

 public:
  using value_type = typename held::value;
  using real_type = detail::real_type<Plans::kind.part>;

  // `wanted` is the size at run time.
  template <class Source>
  MATHDX_DEVICE factors(const Source& a, extents wanted) : problem_{memory_of_group<Plans>(), wanted} {
    if constexpr (device_pass) {
      settle_memory<threads>();
      if (threads::member()) factor(a);
    }
  }

  // As in LAPACK: 0, or the place of the first bad pivot, from 1. It is -1 in threads that sit out.
  MATHDX_OPERATION("factors.result")
  MATHDX_DEVICE int info() const { return info_; }
  MATHDX_OPERATION("factors.result")
  MATHDX_DEVICE bool ok() const { return info_ == 0; }

  // A X = B, or for QR the least squares. Each takes B, which X overwrites, or B and X.
  template <class... Tensors>
  MATHDX_OPERATION("factors.apply")
  MATHDX_DEVICE void solve(const Tensors&... b_and_x) const { apply<solver_action{}, m, n>(b_and_x...); }
  template <class... Tensors>
  MATHDX_OPERATION("factors.apply")
  MATHDX_DEVICE void solve_transposed(const Tensors&... b_and_x) const {
    apply<solver_action{transposed}, n, m>(b_and_x...);
  }
  template <class... Tensors>
  MATHDX_OPERATION("factors.apply")
  MATHDX_DEVICE void solve_conj_transposed(const Tensors&... b_and_x) const {
    apply<solver_action{conj_transposed}, n, m>(b_and_x...);
  }
  // X A = B
  template <class... Tensors>
  MATHDX_OPERATION("factors.apply")
  MATHDX_DEVICE void solve_right(const Tensors&... b_and_x) const {
    if constexpr (check_operands<solver_action{}, true, n, m, Tensors...>())
      solve_transposed(transposed_tensor<false>(b_and_x)...);
    if constexpr (sizeof...(Tensors) == 2) mark_solution<true>(problem_.size.rows, b_and_x...);
  }
  template <class... Tensors>
  MATHDX_OPERATION("factors.apply")
  MATHDX_DEVICE void apply_q(const Tensors&... b_and_x) const {
    apply<solver_action{non_transposed, true}, m, m>(b_and_x...);
  }
  template <class... Tensors>
  MATHDX_OPERATION("factors.apply")
  MATHDX_DEVICE void apply_q_transposed(const Tensors&... b_and_x) const {
    apply<solver_action{transposed, true}, m, m>(b_and_x...);
  }
  template <class... Tensors>
  MATHDX_OPERATION("factors.apply")
  MATHDX_DEVICE void apply_q_conj_transposed(const Tensors&... b_and_x) const {
    apply<solver_action{conj_transposed, true}, m, m>(b_and_x...);
  }

  template <class Tensor>
  MATHDX_OPERATION("factors.store")
  MATHDX_DEVICE void inverse(const Tensor& to) const {
    if constexpr (!check_square<"inverse", Tensor>()) {
    } else if constexpr (check_result<"the inverse", Tensor, extents{n, n}>() && device_pass) {
      with_factors([&](const auto& p) MATHDX_LAMBDA { store_inverse(p, to); });
      set_edge(to, tile_edge::around(problem_.size, {n, n}));
    }
  }
  // A tensor in the place of the factors, which end with this call.
  template <class Deferred = void>
  [[nodiscard]] MATHDX_OPERATION("factors.inverse")
  MATHDX_DEVICE plain_tensor<value_type, m, n, Plans::plan.order, Plans::plan.ld> inverse() const {
    if constexpr (check_square<"inverse", Deferred>() && device_pass) {
      with_factors([&](const auto& p) MATHDX_LAMBDA {
        invert_in_place(p);
        if (p.rank() == 0) ++p.generation();
      });
    }
    auto made = problem_.template matrix<m, n>();
    set_edge(made, tile_edge::around(problem_.size, {m, n}));
    return made;
  }

  // Of the determinant's magnitude.
  template <class Deferred = void>
  MATHDX_OPERATION("factors.determinant")
  MATHDX_DEVICE real_type log_det() const {
    real_type found = 0;
    if constexpr (check_square<"log_det", Deferred>() && device_pass)
      with_factors([&](const auto& p) MATHDX_LAMBDA { found = log_of_determinant(p); });
    return found;
  }
  // The determinant over its magnitude, or zero.
  template <class Deferred = void>
  MATHDX_OPERATION("factors.determinant")
  MATHDX_DEVICE value_type det_sign() const {
    value_type found(0);
    if constexpr (check_square<"det_sign", Deferred>() && device_pass)
      with_factors([&](const auto& p) MATHDX_LAMBDA { found = sign_of_determinant(p); });
    return found;
  }

  // In LAPACK's layout. The pointer takes LU's pivots, which count from 1, or QR's tau.
  template <class Tensor, class... Scalar>
  MATHDX_OPERATION("factors.store")
  MATHDX_DEVICE void store(const Tensor& to, Scalar*... scalars) const {
    if constexpr (!check_scalars<Scalar...>()) {
    } else if constexpr (check_result<"the destination", Tensor, extents{m, n}>() && device_pass) {
      with_factors([&](const auto& p) MATHDX_LAMBDA {
        if (p.holds(to) && !is_own_matrix(to)) ptx::trap_operand_overlaps_factors();
        if (!p.holds(to)) store_matrix(p, with_fresh_strides(to));
        (store_scalars(scalars), ...);
      });
    }
  }

 private:
  template <class Tensor>
  MATHDX_DEVICE bool is_own_matrix(const Tensor& t) const {
    using own = decltype(problem_.template matrix<m, n>());
    return std::is_convertible_v<const Tensor&, own> && static_cast<const void*>(t.data()) == problem_.memory;
  }

  template <class Source>
  MATHDX_DEVICE void factor(const Source& a) {
    const extents given = inside_of(a);
    const extents inside{lesser(given.rows, problem_.size.rows), lesser(given.cols, problem_.size.cols)};
    if constexpr (any_fragment<Source>) {
      store_converted(a, problem_.template matrix<m, n>());
      threads::sync();
      if (Plans::plan.reads_triangle() || inside != extents{Plans::plan.rows, Plans::plan.cols})
        load_matrix(problem_, problem_.matrix(), inside);
    } else {
      if (problem_.holds(a) && !is_own_matrix(a)) ptx::trap_operand_overlaps_factors();
      load_matrix(problem_, a, inside);
    }
    if (problem_.rank() == 0) problem_.generation() = static_cast<unsigned>(clock64());
    settle_memory<threads>();
    if constexpr (method != triangular) factor_matrix(problem_);
    generation_ = problem_.generation();
    info_ = first_bad_pivot(problem_);
    threads::sync();
  }

  template <class Work>
  MATHDX_DEVICE void with_factors(Work work) const {
    settle_memory<threads>();
    if (threads::member()) {
      if (problem_.generation() != generation_) ptx::trap_factors_replaced();
      work(problem_);
    }
    threads::sync();
  }

  template <solver_action Action, int RowsOfB, int RowsOfX, class... Tensors>
  MATHDX_DEVICE void apply(const Tensors&... b_and_x) const {
    if constexpr (check_operands<Action, false, RowsOfB, RowsOfX, Tensors...>() && device_pass) {
      constexpr bool in_place = sizeof...(Tensors) == 1;
      const auto run = [&](const auto& b, const auto& x, const auto&...) MATHDX_LAMBDA {
        with_factors([&](const auto& p) MATHDX_LAMBDA { apply_factors<Action, in_place>(p, b, x); });
      };
      run(b_and_x..., b_and_x...);
      constexpr bool has_all_rows = Action.mode != non_transposed || Action.only_q;
      if constexpr (!in_place) mark_solution<false>(has_all_rows ? problem_.size.rows : problem_.size.cols, b_and_x...);
    }
  }

  template <bool Right, class B, class X>
  static MATHDX_DEVICE void mark_solution(int length, const B& b, const X& x) {
    if constexpr (any_tensor<B> && any_tensor<X>) {
      const tile_edge beyond = tile_edge::around({length, length}, {X::rows, X::cols});
      set_edge(x, Right ? tile_edge{edge_of(b).rows, beyond.cols} : tile_edge{beyond.rows, edge_of(b).cols});
    }
  }

  template <class Scalar>
  MATHDX_DEVICE void store_scalars(Scalar* to) const {
    for (int i = problem_.rank(); i < problem_.steps(); i += threads::threads) {
      if constexpr (method == qr) {
        to[i] = convert<Scalar>(problem_.taus()[i]);
      } else {
        to[i] = static_cast<Scalar>(1 + (Plans::plan.pivots ? problem_.pivots()[i] : i));
      }
    }
  }

  template <text Call, class Deferred>
  static constexpr bool check_square() {
    if constexpr (m != n)
      misuse<"method", "%0 needs a square matrix, but this is %1x%2", words<Call>, value<m>, value<n>, Deferred>{};
    return m == n;
  }

  template <text Role, class T, extents Shape>
  static constexpr bool check_result() {
    if constexpr (!check_no_triangle<"a solver", T>()) {
      return false;
    } else {
      return check_tile<Role, T, Shape, Plans::kind, true>();
    }
  }

  template <class... Scalar>
  static constexpr bool check_scalars() {
    constexpr bool is_pivots = method == lu && ((std::is_integral_v<Scalar> && sizeof(Scalar) > 1) && ...);
    constexpr bool is_taus = method == qr && (holds_values<Scalar>() && ...);
    constexpr bool fits = sizeof...(Scalar) == 0 ||
                          (sizeof...(Scalar) == 1 && (is_pivots || is_taus) && !(std::is_const_v<Scalar> || ...));
    if constexpr (!fits && method == lu) {
      misuse<"method", "after its tensor, store takes one int* for the pivots, not %0*", Scalar...>{};
    } else if constexpr (!fits && method == qr) {
      misuse<"method", "after its tensor, store takes one %0* for tau, not %1*", value_type, Scalar...>{};
    } else if constexpr (!fits) {
      misuse<"method", "only lu has pivots and only qr has tau, so this store takes just its tensor", Scalar...>{};
    }
    return fits;
  }
  template <class Scalar>
  static constexpr bool holds_values() {
    if constexpr (storable<Scalar>)
      return is_floating(format_in<Scalar>.part) && format_in<Scalar>.complex == Plans::kind.complex;
    return false;
  }

  // The extents are rows, or on the `Right` columns. In place, the one tensor is as long as the longer of the two.
  template <solver_action Action, bool Right, int OfB, int OfX, class... Tensors>
  static constexpr bool check_operands() {
    using b = nth_type<0, Tensors..., void>;
    using x = nth_type<sizeof...(Tensors) == 2 ? 1 : 0, Tensors..., void>;
    if constexpr (Action.only_q && method != qr) {
      misuse<"method", "only the factors of '.method = qr' have a Q", Solver, Tensors...>{};
    } else if constexpr (!Action.only_q && (m < n || (m > n && method != qr))) {
      misuse<
          "method", "a %0x%1 matrix of this method has factors, but no solution; %2", value<m>, value<n>,
          std::conditional_t<(m > n), words<"use '.method = qr' for least squares">,
                             words<"for the one of least norm, factor its transpose by qr and call solve_transposed">>,
          Tensors...>{};
    } else if constexpr (sizeof...(Tensors) < 1 || sizeof...(Tensors) > 2) {
      misuse<"tensor", "this takes the tensor B, which the result overwrites, or B and X", Solver, Tensors...>{};
    } else if constexpr (any_fragment<b> || any_fragment<x>) {
      misuse<"tensor",
             "right-hand sides lie in memory; store these registers first, as in the B of the solver's shared()",
             Tensors...>{};
    } else if constexpr (check_tensor<"B", b>()) {
      constexpr auto shape = [](int length) { return Right ? extents{b::rows, length} : extents{length, b::cols}; };
      if constexpr (sizeof...(Tensors) == 1) {
        return check_result<"B", b, shape(m)>();
      } else if constexpr (check_source<"B", b, shape(OfB), Plans::kind, Plans::grouping>()) {
        return check_result<"X", x, shape(OfX)>();
      }
    }
    return false;
  }

  held problem_;
  unsigned generation_ = 0;
  int info_ = -1;
};

}  // namespace mathdx::detail
