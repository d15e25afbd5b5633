// Complex matrices in long double, whose range and digits exceed those of every solver.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "support/number.hpp"

namespace solvers {

using support::real;
using scalar = std::complex<real>;

struct dense {
  int rows = 0, cols = 0;
  std::vector<scalar> values;

  dense() = default;
  dense(int row_count, int col_count, scalar all = 0) : rows(row_count), cols(col_count), values(rows * cols, all) {}

  scalar& operator()(int row, int col) { return values[(row * cols) + col]; }
  const scalar& operator()(int row, int col) const { return values[(row * cols) + col]; }
};

template <class Element>
dense tabulate(int rows, int cols, Element element) {
  dense made(rows, cols);
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; ++col) made(row, col) = element(row, col);
  }
  return made;
}

inline dense identity(int order) {
  return tabulate(order, order, [](int row, int col) { return row == col ? 1 : 0; });
}

inline dense leading(const dense& a, int rows, int cols) { return tabulate(rows, cols, a); }

inline dense transpose(const dense& a) {
  return tabulate(a.cols, a.rows, [&](int row, int col) { return a(col, row); });
}

inline dense conjugate(dense a) {
  for (scalar& x : a.values) x = std::conj(x);
  return a;
}

inline dense adjoint(const dense& a) { return conjugate(transpose(a)); }

inline dense operator*(dense a, real factor) {
  for (scalar& x : a.values) x *= factor;
  return a;
}

inline dense operator-(const dense& a, const dense& b) {
  return tabulate(a.rows, a.cols, [&](int row, int col) { return a(row, col) - b(row, col); });
}

inline dense operator*(const dense& a, const dense& b) {
  const dense columns = transpose(b);
  return tabulate(a.rows, b.cols, [&](int row, int col) {
    scalar sum = 0;
    for (int i = 0; i < a.cols; ++i) sum += a(row, i) * columns(col, i);
    return sum;
  });
}

inline real magnitude(scalar x) { return std::sqrt((x.real() * x.real()) + (x.imag() * x.imag())); }

// Unlike std::max, it keeps a NaN.
inline real worse(real x, real y) { return std::isnan(x) || x > y ? x : y; }

inline real column_norm(const dense& a, int col) {
  real sum = 0;
  for (int row = 0; row < a.rows; ++row) sum += magnitude(a(row, col));
  return sum;
}

inline real one_norm(const dense& a) {
  real most = 0;
  for (int col = 0; col < a.cols; ++col) most = worse(most, column_norm(a, col));
  return most;
}

}  // namespace solvers
