// LAPACK's scaled residuals. Each is an error over what rounding explains, so a sound result has a small one.
#pragma once

#include "device/solve/case.hpp"
#include "device/solve/dense.hpp"

namespace solvers {

inline constexpr real residual_limit = 30;

// As `store` leaves them.
struct stored_factors {
  matrix_class of;
  dense packed;
  dense scalars;  // a column of pivots or of tau
};

// Q B or its adjoint's product, from the reflectors.
dense times_q(const stored_factors& factors, dense b, bool is_adjoint);

// ?pot01, ?get01 and ?qrt01. Factors that break a rule of their form, such as that of the pivots, get infinity.
real residual_of_factors(const stored_factors& factors, const dense& a, real eps);
// ?get02, column by column.
real residual_of_solution(const dense& a, const dense& x, const dense& b, real eps);
// ?qrt17: the residual of the least squares is orthogonal to A.
real residual_of_least_squares(const dense& a, const dense& x, const dense& b, real eps);
// ?qrt14: the solution of least norm lies in the span of A.
real distance_from_span(const stored_factors& factors, const dense& x, real eps);
// ?get03
real residual_of_inverse(const dense& a, const dense& inverse, real eps);
// ?qrt03
real relative_difference(const dense& got, const dense& expected, real eps);

struct determinant {
  real log = 0;
  scalar sign = 1;
  real size_of_terms = 0;  // of the logarithm
};

determinant determinant_of(const stored_factors& factors);

}  // namespace solvers
