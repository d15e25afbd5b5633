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
  real_of<T> size = fabs(real_part(x));
  if constexpr (format_in<T>.complex) size += fabs(x.imag());
  return __builtin_bit_cast(bits<sizeof(size)>, size);
}

// The word of the larger part that has its exponent.
template <class T>
MATHDX_DEVICE unsigned exponent_word(T x) {
  const auto of_part = [](real_of<T> part) MATHDX_LAMBDA {
    return static_cast<unsigned>(magnitude_bits(part) >> (8 * sizeof(part) - 32));
  };
  return greater(of_part(real_part(x)), of_part(imaginary_part(x)));
}

// Powers of two that bring a value with such a word near to 1, and back.
template <class Real>
struct exact_scale {
  Real down, up;

  MATHDX_DEVICE explicit exact_scale(unsigned word) {
    constexpr unsigned unit = sizeof(Real) == 4 ? 1U << 23 : 1U << 20;
    constexpr unsigned one = (0x40000000U - unit);
    const unsigned exponent = clamped(word & -unit, unit, 2 * one - unit);
    const auto from_word = [](bits<sizeof(Real)> high) MATHDX_LAMBDA {
      return __builtin_bit_cast(Real, high << (8 * sizeof(Real) - 32));
    };
    down = from_word(2 * one - exponent);
    up = from_word(exponent);
  }
};

// x / divisor is x * before * factor. `before` is 1, unless the divisor's reciprocal would overflow.
template <class T>
struct reciprocal {
  real_of<T> before;
  T factor;

  MATHDX_DEVICE explicit reciprocal(T divisor) {
    using real = real_of<T>;
    constexpr unsigned least_normal = sizeof(real) == 4 ? 1U << 23 : 1U << 20;
    before = exponent_word(divisor) < least_normal ? real(1ULL << std::numeric_limits<real>::digits) : real(1);
    divisor = divisor * before;
    if constexpr (format_in<T>.complex) {
      const real down = exact_scale<real>(exponent_word(divisor)).down;
      divisor = divisor * down;
      factor = conj(divisor) * (1 / squared_magnitude(divisor)) * down;
    } else {
      factor = 1 / divisor;
    }
  }
};

// A root and its reciprocal, from one approximation. Both are NaN unless the square is positive.
template <class Real>
struct square_root {
  Real value, inverse;

  MATHDX_DEVICE explicit square_root(Real square) {
    if constexpr (sizeof(Real) == 4) {
      inverse = ::rsqrtf(square);
    } else {
      inverse = ::rsqrt(square);
    }
    value = square * inverse;
    value = multiply_add(minus_product(square, value, value), inverse / 2, value);
    inverse = multiply_add(minus_product(Real(1), value, inverse), inverse, inverse);
  }
};

}  // namespace mathdx::detail
