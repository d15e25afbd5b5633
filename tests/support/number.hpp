// Numbers as the tests see them, and their encodings. Nothing here uses the product's conversions.
#pragma once

#include <cstddef>

#include <mathdx/core/values.hpp>

namespace support {

// Holds every value of every precision exactly, 64-bit integers included.
using real = long double;

struct number {
  real re = 0;
  real im = 0;

  constexpr number(real real_part = 0, real imaginary_part = 0) : re(real_part), im(imaginary_part) {}
  constexpr bool operator==(const number&) const = default;
  friend constexpr number operator+(number x, number y) { return {x.re + y.re, x.im + y.im}; }
  friend constexpr number operator*(number x, number y) {
    return {(x.re * y.re) - (x.im * y.im), (x.re * y.im) + (x.im * y.re)};
  }
};

struct format {
  const char* name;
  int bytes;
  int exponent_bits;  // 0 for integers
  int digits;         // significant bits, the hidden one included
  bool is_signed;

  constexpr bool is_integer() const { return exponent_bits == 0; }
};

const format& format_of(mathdx::precision type);

real largest_value(mathdx::precision type);

// To nearest, ties to even. Integers and fp8 saturate; wider floats overflow to infinity.
real round_to(mathdx::precision type, real value);

// The distance between the representable values around `value`.
real spacing_at(mathdx::precision type, real value);

void encode(mathdx::precision type, real value, std::byte* bytes);
real decode(mathdx::precision type, const std::byte* bytes);

}  // namespace support
