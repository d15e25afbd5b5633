// alpha x + beta y, in a type wide enough that only the final narrowing rounds or saturates.
#pragma once

#include <mathdx/numeric/convert.hpp>

namespace mathdx::detail {

template <class T>
concept scalar = storable<T> || requires { typename T::referenced_type; };

template <class T>
inline constexpr format kind_of = decltype(as_element(std::declval<T>()))::kind;

// Integer accumulators are scaled in 64 bits, signed unless both sides are u64; or in double, if anything else is
// floating.
template <class Accumulated, class Out, class... Scalars>
constexpr format scaling_format() {
  constexpr format sum = kind_of<Accumulated>;
  constexpr precision out = kind_of<Out>.part;
  if (is_floating(sum.part)) return {sum.part == f64 || out == f64 ? f64 : f32, sum.complex};
  if (is_floating(out) || (is_floating(kind_of<Scalars>.part) || ...)) return {f64, sum.complex};
  return {sum.part == u64 && out == u64 ? u64 : i64, sum.complex};
}

template <class T>
MATHDX_HOST_DEVICE bool is_zero(const T& x) {
  return widen(x) == decltype(widen(x)){};
}

// In these two, integers wrap, as the tensor cores' do, rather than overflow.
template <class T>
MATHDX_HOST_DEVICE T negative(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(x));
  } else {
    return -x;
  }
}

template <class T>
MATHDX_HOST_DEVICE T multiply_add(T x, T y, T z) {
  if constexpr (std::is_integral_v<T>) {
    using wrapping = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<wrapping>(x) * static_cast<wrapping>(y) + static_cast<wrapping>(z));
  } else if constexpr (std::is_same_v<T, float>) {
    return __builtin_fmaf(x, y, z);
  } else if constexpr (std::is_same_v<T, double>) {
    return __builtin_fma(x, y, z);
  } else {
    return {multiply_add(negative(x.imag()), y.imag(), multiply_add(x.real(), y.real(), z.real())),
            multiply_add(x.imag(), y.real(), multiply_add(x.real(), y.imag(), z.imag()))};
  }
}

template <class Scaled, class Factor, class X>
MATHDX_HOST_DEVICE Scaled add_scaled(Scaled sum, const Factor& factor, const X& x) {
  // A complex factor of a real accumulator goes to `convert`, which names the mistake.
  if constexpr (is_floating(kind_of<Scaled>.part) || (kind_of<Factor>.complex && !kind_of<Scaled>.complex)) {
    return multiply_add(convert<Scaled>(factor), convert<Scaled>(x), sum);
  } else {
    // A cast, since a negative factor must wrap into u64, where `convert` would saturate.
    return multiply_add(static_cast<Scaled>(widen(factor)), convert<Scaled>(x), sum);
  }
}

// As in BLAS, a factor of zero gives zero, even if x is NaN.
template <class Scaled, class Factor, class X>
MATHDX_HOST_DEVICE Scaled scaled(const Factor& factor, const X& x) {
  if constexpr (is_floating(kind_of<Scaled>.part)) {
    return convert<Scaled>(factor) * (is_zero(factor) ? Scaled{} : convert<Scaled>(x));
  } else {
    return add_scaled(Scaled{}, factor, x);
  }
}

}  // namespace mathdx::detail
