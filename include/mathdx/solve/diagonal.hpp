// What the diagonal of the factors tells: where a factorisation failed, and the determinant.
#pragma once

#include <mathdx/solve/lanes.hpp>
#include <mathdx/solve/problem.hpp>
#include <mathdx/solve/scalars.hpp>

namespace mathdx::detail {

// Each warp goes through all of it. Calls visit(value, index) on the caller's share of the first `count`.
template <class Problem, class Visit>
MATHDX_DEVICE auto walk_diagonal(const Problem& p, int count, Visit visit) {
  const lane_group<Problem::lanes> group(Problem::thread());
  if constexpr (!Problem::plan.has_unit_diagonal) {
#pragma unroll 4
    for (int first = 0; first < Problem::plan.steps(); first += Problem::lanes) {
      if (const int i = first + group.lane; i < count) visit(p.matrix()(i, i), i);
    }
  }
  return group;
}

template <class Problem>
MATHDX_DEVICE int first_bad_pivot(const Problem& p) {
  using value = typename Problem::value;
  // A tall matrix that has too few rows at run time has zeros there, and no solution.
  const int count = Problem::plan.m >= Problem::plan.n && Problem::plan.method == qr ? p.size.cols : p.steps();
  unsigned earliest = 0;
  const auto group = walk_diagonal(p, count, [&](value x, int i) MATHDX_LAMBDA {
    const bool is_bad = Problem::plan.method == cholesky ? !is_finite(real_part(x)) : x == value(0);
    if (is_bad) earliest = greater(earliest, ~static_cast<unsigned>(i));
  });
  return Problem::plan.has_unit_diagonal ? 0 : static_cast<int>(0 - group.greatest(earliest));
}

template <class Problem>
MATHDX_DEVICE auto log_of_determinant(const Problem& p) {
  using value = typename Problem::value;
  real_of<value> total = 0;
  const auto group = walk_diagonal(p, p.size.cols, [&](value x, int) MATHDX_LAMBDA {
    if constexpr (format_in<value>.complex) {
      total += log(abs(x));
    } else {
      total += log(fabs(x));
    }
  });
  return group.sum(total) * (Problem::plan.method == cholesky ? 2 : 1);
}

template <class T>
MATHDX_DEVICE T direction_of(T x) {
  if constexpr (format_in<T>.complex) {
    return x == T(0) ? x : x / abs(x);
  } else {
    return x > 0 ? 1 : x < 0 ? -1 : x;
  }
}

template <class Problem>
MATHDX_DEVICE auto sign_of_determinant(const Problem& p) {
  using value = typename Problem::value;
  value total(1);
  const auto group = walk_diagonal(p, p.size.cols, [&](value x, int i) MATHDX_LAMBDA {
    total = total * direction_of(x);
    if constexpr (Problem::plan.pivots) total = chosen(p.pivots()[i] != i, -total, total);
    if constexpr (Problem::plan.method == qr) {
      // The determinant of a reflector is -tau / conj(tau).
      const value turn = direction_of(p.taus()[i]);
      total = chosen(turn == value(0), total, -total * turn * turn);
    }
  });
  const value all = group.combined(total, [](value x, value y) MATHDX_LAMBDA { return x * y; });
  // Complex products do not commute to the last bit.
  return group.from(all, 0);
}

}  // namespace mathdx::detail
