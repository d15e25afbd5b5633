// A complex value that costs nothing to include.
#pragma once

#include <type_traits>

namespace mathdx {
namespace detail {

// std::complex and cuda::std::complex.
template <class T>
concept standard_complex = requires(const T& z) {
  typename T::value_type;
  z.real();
  z.imag();
};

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
  friend constexpr bool operator==(complex x, complex y) { return x.real_ == y.real_ && x.imag_ == y.imag_; }
  constexpr complex& operator+=(complex other) { return *this = *this + other; }
  constexpr complex& operator-=(complex other) { return *this = *this - other; }
  constexpr complex& operator*=(complex other) { return *this = *this * other; }

 private:
  // Left uninitialised, so that arrays of them can be __shared__.
  T real_, imag_;
};

}  // namespace mathdx
