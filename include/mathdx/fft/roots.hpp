// Roots of unity, from one polynomial that serves the compiler and the device alike. Nothing needs a table in memory.
#pragma once

#include <mathdx/numeric/scale.hpp>

namespace mathdx::detail {

// 1 - x / (k (k + 1)) (1 - x / ((k + 2) (k + 3)) (...)), multiplied out: Taylor's series of the cosine from k = 1, and
// of the sine over its angle from k = 2.
template <int K, int Terms, class Real>
MATHDX_HOST_DEVICE constexpr Real taylor_series(Real square, double coefficient = 1) {
  if constexpr (Terms == 1) {
    return static_cast<Real>(coefficient);
  } else {
    return static_cast<Real>(coefficient) +
           square * taylor_series<K + 2, Terms - 1>(square, -coefficient / (K * (K + 1)));
  }
}

// exp(-2 pi i j / n), for j from 0 to n. The quadrant is found in integers, so the error does not grow with the angle.
// It `is_small` if it is known to be within the first eighth.
template <class Real>
MATHDX_HOST_DEVICE constexpr complex<Real> unit_root(unsigned j, unsigned n, bool is_small = false) {
  constexpr bool is_double = sizeof(Real) == 8;
  constexpr double quarter_turn = 1.57079632679489661923;
  const unsigned quadrant = is_small ? 0 : (4 * j + n / 2) / n;
  const Real angle = static_cast<Real>(static_cast<int>(4 * j - quadrant * n)) * static_cast<Real>(quarter_turn / n);
  const Real cosine = taylor_series<1, is_double ? 9 : 5>(angle * angle);
  const Real sine = angle * taylor_series<2, is_double ? 8 : 5>(angle * angle);
  const Real along = quadrant % 2 == 0 ? cosine : -sine, up = quadrant % 2 == 0 ? sine : cosine;
  return quadrant % 4 < 2 ? complex<Real>(along, -up) : complex<Real>(-along, up);
}

// Every `Step`th root of order `N`, rounded once.
template <class Real, int N, int Count = N, int Step = 1>
struct root_table {
  Real real[Count]{}, imag[Count]{};

  constexpr root_table() {
    for (int j = 0; j < Count; ++j) {
      const complex<double> root = unit_root<double>(j * Step % N, N);
      real[j] = static_cast<Real>(root.real());
      imag[j] = static_cast<Real>(root.imag());
    }
  }
};

template <class Real, int N, int Count, int Step>
inline constexpr root_table<Real, N, Count, Step> roots_of_order{};

// For a `j` that is a constant once loops are unrolled.
template <class Real, int N, int Count = N, int Step = 1>
MATHDX_DEVICE complex<Real> constant_root(int j) {
  constexpr root_table<Real, N, Count, Step> table = roots_of_order<Real, N, Count, Step>;
  return {table.real[j], table.imag[j]};
}

template <class Real>
MATHDX_DEVICE complex<Real> times_minus_i(complex<Real> z) {
  return {z.imag(), -z.real()};
}

// z times the `j`th root of order `N`, with no arithmetic where that needs none.
template <int N, class Real>
MATHDX_DEVICE complex<Real> rotated(complex<Real> z, int j) {
  if (4 * j % N != 0) return z * constant_root<Real, N>(j);
  if (2 * j % N != 0) z = times_minus_i(z);
  return 2 * j >= N ? -z : z;
}

}  // namespace mathdx::detail
