// A complex value that costs nothing to include.
#pragma once

#include <type_traits>

#include <mathdx/core/config.hpp>
#include <mathdx/numeric/quotient.hpp>

namespace mathdx {
namespace detail {

// std::complex and cuda::std::complex.
template <class T>
concept standard_complex = requires(const T& z) {
  typename T::value_type;
  z.real();
  z.imag();
};

// Narrow floating types are classes, which compute as float.
template <class T>
using floating_for = std::conditional_t<std::is_floating_point_v<T>, T,
                                        std::conditional_t<std::is_integral_v<T> && (sizeof(T) > 2), double, float>>;

// It holds twice the square of any T, and exactly if an integer can.
template <class T>
constexpr auto norm_zero() {
  if constexpr (std::is_integral_v<T> && sizeof(T) <= 2) {
    return std::conditional_t<sizeof(T) == 1, int, long long>{};
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T> && sizeof(T) == 4) {
    return 0ULL;
  } else {
    return floating_for<T>{};
  }
}

}  // namespace detail

template <class T>
class alignas(2 * sizeof(T)) complex {
 public:
  using value_type = T;

  constexpr complex() = default;
  constexpr complex(T real, T imag = T{}) : real_(real), imag_(imag) {}
  template <detail::standard_complex Other>
  constexpr complex(const Other& z) : real_(static_cast<T>(z.real())), imag_(static_cast<T>(z.imag())) {}

  constexpr T real() const { return real_; }
  constexpr T imag() const { return imag_; }
  constexpr void real(T value) { real_ = value; }
  constexpr void imag(T value) { imag_ = value; }

  friend constexpr complex conj(complex z) { return {z.real_, -z.imag_}; }
  friend constexpr complex operator-(complex z) { return {-z.real_, -z.imag_}; }
  friend constexpr complex operator+(complex x, complex y) { return {x.real_ + y.real_, x.imag_ + y.imag_}; }
  friend constexpr complex operator-(complex x, complex y) { return {x.real_ - y.real_, x.imag_ - y.imag_}; }
  friend constexpr complex operator*(complex x, complex y) {
    return {x.real_ * y.real_ - x.imag_ * y.imag_, x.real_ * y.imag_ + x.imag_ * y.real_};
  }
  friend constexpr complex operator*(T x, complex y) { return {x * y.real_, x * y.imag_}; }
  friend constexpr complex operator*(complex x, T y) { return y * x; }
  friend constexpr complex operator/(complex x, T y) { return {x.real_ / y, x.imag_ / y}; }
  friend constexpr complex operator/(T x, complex y) { return complex(x) / y; }
  friend constexpr complex operator/(complex x, complex y) {
    using wide = std::conditional_t<std::is_integral_v<T>, T, detail::floating_for<T>>;
    const detail::complex_parts<wide> result =
        detail::quotient<wide>({static_cast<wide>(x.real_), static_cast<wide>(x.imag_)},
                               {static_cast<wide>(y.real_), static_cast<wide>(y.imag_)});
    return {static_cast<T>(result.real), static_cast<T>(result.imag)};
  }
  friend constexpr bool operator==(complex x, complex y) { return x.real_ == y.real_ && x.imag_ == y.imag_; }
  constexpr complex& operator+=(complex other) { return *this = *this + other; }
  constexpr complex& operator-=(complex other) { return *this = *this - other; }
  constexpr complex& operator*=(complex other) { return *this = *this * other; }
  constexpr complex& operator/=(complex other) { return *this = *this / other; }
  constexpr complex& operator/=(T other) { return *this = *this / other; }

 private:
  // Left uninitialised, so that arrays of them can be __shared__.
  T real_, imag_;
};

// The square of the magnitude.
template <class T>
constexpr auto norm(complex<T> z) {
  using wide = decltype(detail::norm_zero<T>());
  // NOLINTBEGIN(bugprone-signed-char-misuse): int8_t parts are numbers.
  const auto real = static_cast<wide>(z.real());
  const auto imag = static_cast<wide>(z.imag());
  // NOLINTEND(bugprone-signed-char-misuse)
  return real * real + imag * imag;
}

// The magnitude, also where its square would overflow or underflow.
template <class T>
MATHDX_HOST_DEVICE auto abs(complex<T> z) {
  using wide = detail::floating_for<T>;
  const auto real = static_cast<wide>(z.real());
  const auto imag = static_cast<wide>(z.imag());
  // CUDA declares its functions in every file, and the builtins spare others <cmath>.
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<wide, float>) {
    return ::hypotf(real, imag);
  } else {
    return ::hypot(real, imag);
  }
#else
  if constexpr (std::is_same_v<wide, float>) {
    return __builtin_hypotf(real, imag);
  } else {
    return __builtin_hypot(real, imag);
  }
#endif
}

}  // namespace mathdx
