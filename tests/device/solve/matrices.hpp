// Seeded test matrices, of the kinds that LAPACK is tested on, and ones on which the arithmetic is exact.
#pragma once

#include <cstdint>

#include "device/solve/case.hpp"
#include "device/solve/dense.hpp"

namespace solvers {

enum class kind {
  exact,
  ill_conditioned,
  well_conditioned,
  graded,
  near_underflow,
  near_overflow,
  largest,    // with pivots whose reciprocals are subnormal
  subnormal,  // exact, with pivots whose reciprocals overflow
  singular,
  indefinite,  // for other methods, singular twice over
  with_nan,
  with_infinity,
};

const char* name_of(kind which);

struct test_matrix {
  kind which = kind::exact;
  dense a;  // whole, as the method understands it
  int info = 0;
  real scale = 1;  // that suits its right-hand sides

  bool is_exact() const { return which == kind::exact || which == kind::subnormal; }
  bool is_finite() const { return which < kind::with_nan; }
};

// Its range and its condition suit `type`, to which it is rounded.
test_matrix make_matrix(const matrix_class& of, kind which, shape size, mathdx::precision type, std::uint64_t seed);

// Small integers, or else parts between -1 and 1.
dense random_matrix(shape size, bool is_complex, bool is_whole, std::uint64_t seed);

dense rounded(dense a, mathdx::precision type);

// The unit roundoff.
real epsilon(mathdx::precision type);

}  // namespace solvers
