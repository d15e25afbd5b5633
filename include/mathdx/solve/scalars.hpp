// Arithmetic that is written once for real and complex values, and that neither overflows nor underflows on the way.
#pragma once

#include <mathdx/numeric/scale.hpp>

namespace mathdx::detail {

template <class T>
using real_of = real_type<format_in<T>.part>;

template <class T>
MATHDX_DEVICE real_of<T> real_part(T x) {
  if constexpr (format_in<T>.complex) {
    return x.real();
  } else {
    return x;
  }
}

template <class T>
MATHDX_DEVICE real_of<T> imaginary_part(T x) {
  if constexpr (format_in<T>.complex) return x.imag();
  return 0;
}

template <bool Conjugate = true, class T>
MATHDX_DEVICE T conjugate(T x) {
  if constexpr (Conjugate && format_in<T>.complex) return conj(x);
  return x;
}

// Unlike `?:` on lvalues, this never becomes a choice of address, which would put an array in local memory.
template <class T>
MATHDX_DEVICE T chosen(bool condition, T x, T otherwise) {
  if constexpr (format_in<T>.complex) {
    return {chosen(condition, x.real(), otherwise.real()), chosen(condition, x.imag(), otherwise.imag())};
  } else {
    return condition ? x : otherwise;
  }
}

template <class T>
MATHDX_DEVICE void pin_value(T& x) {
  if constexpr (format_in<T>.complex) {
    real_of<T> real = x.real(), imag = x.imag();
    ptx::pin(real);
    ptx::pin(imag);
    x = {real, imag};
  } else {
    ptx::pin(x);
  }
}

template <class T>
MATHDX_DEVICE T minus_product(T sum, T x, T y) {
  return multiply_add(-x, y, sum);
}

template <class T>
MATHDX_DEVICE real_of<T> squared_magnitude(T x) {
  if constexpr (format_in<T>.complex) return multiply_add(x.real(), x.real(), x.imag() * x.imag());
  return real_part(x) * real_part(x);
}

// |re| + |im|, by which LAPACK compares pivots, as bits that order as the numbers do.
template <class T>
MATHDX_DEVICE auto magnitude_bits(T x) {
  using word = bits<sizeof(real_of<T>)>;
  if constexpr (format_in<T>.complex) return __builtin_bit_cast(word, fabs(x.real()) + fabs(x.imag()));
  return __builtin_bit_cast(word, real_part(x)) & ~word{0} >> 1;
}

// The word of the larger part that has its exponent.
template <class T>
MATHDX_DEVICE unsigned exponent_word(T x) {
  const auto of_part = [](real_of<T> part) MATHDX_LAMBDA {
    if constexpr (sizeof(part) == 8) {
      return static_cast<unsigned>(__double2hiint(part)) & ~0U >> 1;
    } else {
      return magnitude_bits(part);
    }
  };
  return format_in<T>.complex ? greater(of_part(real_part(x)), of_part(imaginary_part(x))) : of_part(real_part(x));
}

// Such words of the least normal value, and of 1.
template <class Real>
inline constexpr unsigned least_normal_word = sizeof(Real) == 4 ? 1U << 23 : 1U << 20;
template <class Real>
inline constexpr unsigned word_of_one = 0x40000000U - least_normal_word<Real>;

// By bits that the compiler cannot see through, so that -ffast-math does not drop the test.
template <class Real>
MATHDX_DEVICE bool is_finite(Real x) {
  unsigned word = exponent_word(x);
  ptx::pin(word);
  return word < 0x80000000U - least_normal_word<Real>;
}

// Powers of two that bring a value with such a word near to 1, and back.
template <class Real>
struct exact_scale {
  Real down, up;

  MATHDX_DEVICE explicit exact_scale(unsigned word) {
    constexpr unsigned unit = least_normal_word<Real>, one = word_of_one<Real>;
    const unsigned exponent = clamped(word & -unit, unit, 2 * one - unit);
    const auto from_word = [](bits<sizeof(Real)> high)
                               MATHDX_LAMBDA { return __builtin_bit_cast(Real, high << (8 * sizeof(Real) - 32)); };
    down = from_word(2 * one - exponent);
    up = from_word(exponent);
  }
};

// Of a value that is far from both ends of the range. A branch in each step, as `/` has, would let the compiler put off
// the steps' updates, and hold all their operands.
template <class T>
MATHDX_DEVICE T inverse_of(T x) {
  if constexpr (format_in<T>.complex) {
    return conj(x) * inverse_of(squared_magnitude(x));
  } else {
    const T rough = ptx::rough_reciprocal(x), error = minus_product(T(1), x, rough);
    return multiply_add(rough, sizeof(T) == 4 ? error : multiply_add(error, error, error), rough);
  }
}

// x / divisor is x * before * factor. `before` is 1, unless the divisor or its reciprocal is too small to be normal.
template <class T>
struct reciprocal {
  real_of<T> before;
  T factor;

  MATHDX_DEVICE explicit reciprocal(T divisor) {
    using real = real_of<T>;
    const unsigned word = exponent_word(divisor);
    before = word < least_normal_word<real> ? real(1ULL << std::numeric_limits<real>::digits)
             : word >= 2 * (word_of_one<real> - least_normal_word<real>) ? real(0.125)
                                                                         : real(1);
    divisor = divisor * before;
    if constexpr (format_in<T>.complex) {
      const real down = exact_scale<real>(exponent_word(divisor)).down;
      factor = inverse_of(divisor * down) * down;
    } else {
      factor = inverse_of(divisor);
    }
  }

  // The same at less cost, for values that are no larger than the divisor. Beside a zero they stay zeros.
  static MATHDX_DEVICE reciprocal of_largest(T divisor) {
    const real_of<T> down = exact_scale<real_of<T>>(exponent_word(divisor)).down;
    return {down, inverse_of(chosen(divisor == T(0), T(1), divisor * down))};
  }

 private:
  MATHDX_DEVICE reciprocal(real_of<T> first, T second) : before(first), factor(second) {}
};

// A root and its reciprocal, from one approximation. Both are NaN unless the square is positive and finite.
template <class Real, bool MayBeSubnormal>
struct square_root {
  Real value, inverse;

  MATHDX_DEVICE explicit square_root(Real square) {
    const Real lift = MayBeSubnormal && square < std::numeric_limits<Real>::min() ? Real(0x1p32) : Real(1);
    const Real lifted = square * lift * lift;
    const Real rough = ptx::rough_inverse_root(lifted), error = minus_product(Real(1), lifted * rough, rough);
    const Real share = sizeof(Real) == 4 ? Real(0.5) : multiply_add(Real(0.375), error, Real(0.5));
    inverse = multiply_add(rough * error, share, rough) * lift;
    value = square * inverse;
    // So that the root of a square is exact.
    value = multiply_add(minus_product(square, value, value), inverse / 2, value);
  }
};

}  // namespace mathdx::detail
