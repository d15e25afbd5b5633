// Complex division, with no step that overflows or underflows unless the result does.
#pragma once

#include <type_traits>

namespace mathdx::detail {

template <class T>
struct complex_parts {
  T real, imag;
};

template <class T>
struct float_range {
  static constexpr bool is_single = sizeof(T) == sizeof(float);
  static constexpr T least_normal = static_cast<T>(is_single ? 0x1p-126 : 0x1p-1022);
  // The sum of two values from `large` up can overflow, and a product of one below `small` can lose digits.
  static constexpr T large = static_cast<T>(is_single ? 0x1p126 : 0x1p1022);
  static constexpr T small = static_cast<T>(is_single ? 0x1p-100 : 0x1p-968);
  static constexpr T boost = static_cast<T>(is_single ? 0x1p50 : 0x1p108);
};

template <class T>
constexpr T magnitude(T x) {
  return x < 0 ? -x : x;
}

// Brings z away from both ends of the range, and returns the power of two that did so.
template <class T>
constexpr T bring_into_range(complex_parts<T>& z) {
  const T size = magnitude(z.real) < magnitude(z.imag) ? magnitude(z.imag) : magnitude(z.real);
  T factor = 1;
  if (size >= float_range<T>::large) factor = T{0.25};
  if (size < float_range<T>::small) factor = float_range<T>::boost;
  z = {z.real * factor, z.imag * factor};
  return factor;
}

// Smith's method: both sides are divided by y's larger part, so nothing is squared.
template <class T>
  requires std::is_floating_point_v<T>
constexpr complex_parts<T> quotient(complex_parts<T> x, complex_parts<T> y) {
  if (magnitude(y.real) < magnitude(y.imag)) {
    x = {x.imag, -x.real};
    y = {y.imag, -y.real};
  }
  if (y.imag == 0) return {x.real / y.real, x.imag / y.real};
  const T scale = bring_into_range(y) / bring_into_range(x);
  const T ratio = y.imag / y.real;
  const T divisor = y.real + y.imag * ratio;
  // (own + other * ratio) / divisor, in an order that keeps the small term.
  const auto part = [&](T own, T other) {
    if (magnitude(ratio) < float_range<T>::least_normal) return (own + y.imag * (other / y.real)) / divisor;
    if (magnitude(other * ratio) < float_range<T>::least_normal) return own / divisor + other / divisor * ratio;
    return (own + other * ratio) / divisor;
  };
  return {part(x.real, x.imag) * scale, part(x.imag, -x.real) * scale};
}

// Each part is the exact one, rounded towards zero.
template <class T>
  requires std::is_integral_v<T>
constexpr complex_parts<T> quotient(complex_parts<T> x, complex_parts<T> y) {
  static_assert(sizeof(T) <= 4, "no type holds the products of 64-bit parts; divide them as complex<double>");
  __extension__ using wide = std::conditional_t<sizeof(T) <= 2, long long, __int128>;
  const wide divisor = wide{y.real} * y.real + wide{y.imag} * y.imag;
  return {static_cast<T>((wide{x.real} * y.real + wide{x.imag} * y.imag) / divisor),
          static_cast<T>((wide{x.imag} * y.real - wide{x.real} * y.imag) / divisor)};
}

}  // namespace mathdx::detail
