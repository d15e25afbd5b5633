// Multiplies factors and solutions out again, in long double.
#include "device/solve/residuals.hpp"

#include <limits>

namespace solvers {
namespace {

constexpr real broken = std::numeric_limits<real>::infinity();

real ratio(real error, real allowed) { return error == 0 ? 0 : error / allowed; }

dense upper_part(const dense& a, int rows) {
  return tabulate(rows, a.cols, [&](int row, int col) { return row <= col ? a(row, col) : 0; });
}

// Of reflector j's vector.
real squared_length(const dense& packed, int j) {
  real sum = 1;
  for (int row = j + 1; row < packed.rows; ++row) sum += std::norm(packed(row, j));
  return sum;
}

real residual_of_cholesky(const stored_factors& factors, const dense& a, real eps) {
  const dense u = upper_part(factors.of.is_lower ? adjoint(factors.packed) : factors.packed, a.rows);
  for (int i = 0; i < a.rows; ++i) {
    if (u(i, i).imag() != 0 || !(u(i, i).real() > 0)) return broken;
  }
  return ratio(one_norm(adjoint(u) * u - a), a.rows * one_norm(a) * eps);
}

real residual_of_lu(const stored_factors& factors, dense a, real eps) {
  const int steps = std::min(a.rows, a.cols);
  for (int i = 0; i < steps; ++i) {
    const real pivot = factors.scalars(i, 0).real() - 1;
    if (pivot < i || pivot >= (factors.of.pivots ? a.rows : i + 1)) return broken;
    for (int col = 0; col < a.cols; ++col) std::swap(a(i, col), a(static_cast<int>(pivot), col));
  }
  const dense l = tabulate(a.rows, steps, [&](int row, int col) {
    return row > col ? factors.packed(row, col) : row == col ? 1 : 0;
  });
  // |re| + |im| exceeds the magnitude by at most the root of 2.
  const real largest = (factors.of.is_complex ? std::sqrt(2.L) : 1) * (1 + (8 * eps));
  if (factors.of.pivots && std::ranges::any_of(l.values, [&](scalar x) { return magnitude(x) > largest; }))
    return broken;
  return ratio(one_norm(l * upper_part(factors.packed, steps) - a), a.cols * one_norm(a) * eps);
}

real residual_of_qr(const stored_factors& factors, const dense& a, real eps) {
  const dense product = times_q(factors, upper_part(factors.packed, a.rows), false);
  real worst = ratio(one_norm(product - a), a.rows * one_norm(a) * eps);
  for (int j = 0; j < std::min(a.rows, a.cols); ++j) {
    // The distance of a reflector from being unitary. LAPACK's sign keeps the real part of tau from 1 up.
    const scalar tau = factors.scalars(j, 0);
    const real length = squared_length(factors.packed, j);
    if (factors.packed(j, j).imag() != 0 || (tau != scalar(0) && tau.real() < 1 - (8 * eps))) return broken;
    worst = worse(worst, ratio(std::fabs((std::norm(tau) * length) - (2 * tau.real())) * length, a.rows * eps));
  }
  return worst;
}

}  // namespace

dense times_q(const stored_factors& factors, dense b, bool is_adjoint) {
  const dense& v = factors.packed;
  const int steps = std::min(v.rows, v.cols);
  for (int nth = 0; nth < steps; ++nth) {
    const int j = is_adjoint ? nth : steps - 1 - nth;
    const scalar tau = is_adjoint ? std::conj(factors.scalars(j, 0)) : factors.scalars(j, 0);
    for (int col = 0; col < b.cols; ++col) {
      scalar along = b(j, col);
      for (int row = j + 1; row < v.rows; ++row) along += std::conj(v(row, j)) * b(row, col);
      along *= tau;
      b(j, col) -= along;
      for (int row = j + 1; row < v.rows; ++row) b(row, col) -= v(row, j) * along;
    }
  }
  return b;
}

real residual_of_factors(const stored_factors& factors, const dense& a, real eps) {
  if (factors.of.method == factorisation::cholesky) return residual_of_cholesky(factors, a, eps);
  if (factors.of.method == factorisation::lu) return residual_of_lu(factors, a, eps);
  if (factors.of.method == factorisation::qr) return residual_of_qr(factors, a, eps);
  const dense copied = tabulate(a.rows, a.cols, [&](int row, int col) {
    return factors.of.is_read(row, col) ? factors.packed(row, col) : a(row, col);
  });
  return ratio(one_norm(copied - a), one_norm(a) * eps);
}

real residual_of_solution(const dense& a, const dense& x, const dense& b, real eps) {
  const dense residual = b - a * x;
  const real size = one_norm(a);
  real worst = 0;
  for (int col = 0; col < b.cols; ++col)
    worst = worse(worst, ratio(column_norm(residual, col), size * column_norm(x, col) * eps));
  return worst;
}

real residual_of_least_squares(const dense& a, const dense& x, const dense& b, real eps) {
  return ratio(one_norm(adjoint(a) * (b - a * x)), a.rows * one_norm(a) * one_norm(b) * eps);
}

real distance_from_span(const stored_factors& factors, const dense& x, real eps) {
  const dense turned = times_q(factors, x, true);
  const int rank = factors.packed.cols;
  const dense beyond = tabulate(x.rows - rank, x.cols, [&](int row, int col) { return turned(rank + row, col); });
  return ratio(one_norm(beyond), x.rows * one_norm(x) * eps);
}

real residual_of_inverse(const dense& a, const dense& inverse, real eps) {
  return ratio(one_norm(identity(a.rows) - a * inverse), a.rows * one_norm(a) * one_norm(inverse) * eps);
}

real relative_difference(const dense& got, const dense& expected, real eps) {
  return ratio(one_norm(got - expected), got.rows * one_norm(expected) * eps);
}

determinant determinant_of(const stored_factors& factors) {
  determinant found;
  for (int i = 0; i < factors.packed.rows && !factors.of.has_unit_diagonal; ++i) {
    scalar term = factors.packed(i, i);
    if (factors.of.method == factorisation::cholesky) term *= term;
    if (factors.of.method == factorisation::lu && factors.scalars(i, 0).real() != i + 1) term = -term;
    const real size = magnitude(term);
    found.log += std::log(size);
    found.size_of_terms += 1 + std::fabs(std::log(size));
    found.sign *= size == 0 ? 0 : term / size;
    if (factors.of.method == factorisation::qr)
      found.sign *= real(1) - factors.scalars(i, 0) * squared_length(factors.packed, i);
  }
  return found;
}

}  // namespace solvers
