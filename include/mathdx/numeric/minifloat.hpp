// Rounding to and from the narrow floating formats with integer arithmetic, where no instruction does it.
#pragma once

#include <cstdint>

#include <mathdx/core/arithmetic.hpp>
#include <mathdx/core/precision.hpp>

namespace mathdx::detail {

constexpr std::uint32_t float_bits(float x) { return __builtin_bit_cast(std::uint32_t, x); }
constexpr float float_of(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }
constexpr float power_of_two(int exponent) { return float_of(static_cast<std::uint32_t>(127 + exponent) << 23); }

inline constexpr std::uint32_t float_magnitude = 0x7fffffff;
inline constexpr std::uint32_t float_infinity = 0x7f800000;

struct minifloat {
  int exponent_bits, mantissa_bits;
  std::uint32_t overflow;  // the code that too large a value becomes
  std::uint32_t first_nan;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr int sign_shift() const { return exponent_bits + mantissa_bits; }
  constexpr std::uint32_t magnitude() const { return (1U << sign_shift()) - 1; }
  constexpr std::uint32_t rebias() const { return static_cast<std::uint32_t>(127 - bias()) << 23; }
};

// fp8 saturates; the 16-bit formats overflow to infinity.
constexpr minifloat minifloat_of(precision p) {
  if (p == e4m3) return {4, 3, 0x7e, 0x7f};
  if (p == e5m2) return {5, 2, 0x7b, 0x7d};
  return p == f16 ? minifloat{5, 10, 0x7c00, 0x7c01} : minifloat{8, 7, 0x7f80, 0x7f81};
}

template <precision P>
constexpr std::uint32_t encode_minifloat(float x) {
  constexpr minifloat to = minifloat_of(P);
  constexpr int dropped = 23 - to.mantissa_bits;
  const std::uint32_t magnitude = float_bits(x) & float_magnitude;
  if (magnitude > float_infinity) return to.magnitude();
  std::uint32_t code = (magnitude - to.rebias() + (1U << (dropped - 1)) - 1 + ((magnitude >> dropped) & 1)) >> dropped;
  if (P != bf16 && magnitude < float_bits(power_of_two(1 - to.bias()))) {
    // Adding this leaves the subnormal's digits, rounded, at the bottom of the mantissa.
    constexpr float shifter = power_of_two(1 - to.bias() + dropped);
    code = float_bits(float_of(magnitude) + shifter) - float_bits(shifter);
  }
  return (float_bits(x) >> 31) << to.sign_shift() | lesser(code, to.overflow);
}

template <precision P>
constexpr float decode_minifloat(std::uint32_t code) {
  if constexpr (P == bf16) {
    return float_of(code << 16);
  } else {
    constexpr minifloat from = minifloat_of(P);
    const std::uint32_t magnitude = code & from.magnitude();
    std::uint32_t bits = (magnitude << (23 - from.mantissa_bits)) + from.rebias();
    if (magnitude < 1U << from.mantissa_bits) {
      bits = float_bits(static_cast<float>(magnitude) * power_of_two(1 - from.bias() - from.mantissa_bits));
    }
    if (P != e4m3 && magnitude == from.first_nan - 1) bits = float_infinity;
    if (magnitude >= from.first_nan) bits = float_magnitude;
    return float_of((code >> from.sign_shift()) << 31 | bits);
  }
}

// To nearest, ties away from zero. Tensor cores would truncate.
constexpr float round_to_tf32(float x) {
  const std::uint32_t bits = float_bits(x);
  return float_of(((bits & float_magnitude) > float_infinity ? float_magnitude : bits + 0x1000) & ~0x1fffU);
}

// An inexact result gets an odd mantissa, so that narrowing it further rounds as if directly from the double.
constexpr float round_to_odd(double x) {
  const auto nearest = static_cast<float>(x);
  const double back = nearest;
  if (!(back < x || back > x)) return nearest;
  const bool grew = x > 0 ? back > x : back < x;
  return float_of((float_bits(nearest) - (grew ? 1 : 0)) | 1);
}

}  // namespace mathdx::detail
