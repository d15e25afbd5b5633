// Floating-point formats as values: exact widening to double, and rounding from it.
#pragma once

#include <cmath>

#include "support/basics.hpp"

namespace sim {

struct float_format {
  u32 exponent_bits;
  u32 fraction_bits;
  bool has_infinity = true;

  constexpr u32 bits() const { return 1 + exponent_bits + fraction_bits; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr int least_exponent() const { return 1 - bias(); }
  constexpr u64 sign() const { return u64{1} << (bits() - 1); }
  constexpr u64 nan() const { return sign() - 1; }
  constexpr u64 infinity() const { return low_bits(exponent_bits) << fraction_bits; }
  constexpr u64 largest() const { return has_infinity ? infinity() - 1 : nan() - 1; }
  bool operator==(const float_format&) const = default;
};

constexpr float_format f64_format{11, 52};
constexpr float_format f32_format{8, 23};
constexpr float_format tf32_format{8, 10};  // held in the top 19 bits of a register
constexpr float_format bf16_format{8, 7};
constexpr float_format f16_format{5, 10};
constexpr float_format e5m2_format{5, 2};
constexpr float_format e4m3_format{4, 3, false};
constexpr u32 tf32_padding = 13;

enum class rounding : u8 { nearest_even, nearest_away, toward_zero, down, up };

// Whether a magnitude `kept`, followed by the bits `dropped`, rounds to the next one.
bool rounds_away(rounding mode, bool negative, u64 kept, u64 dropped, u64 half);

// A NaN loses to any number, and -0 is less than +0.
inline double least(double a, double b) { return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b; }

double widen(u64 bits, float_format format);

// With `saturate`, values beyond the largest finite one, infinities included, become that value.
u64 narrow(double value, float_format format, rounding mode = rounding::nearest_even, bool saturate = false);

constexpr u64 flush_subnormal(u64 bits, float_format format) {
  return (bits & format.infinity()) == 0 ? bits & format.sign() : bits;
}

}  // namespace sim
