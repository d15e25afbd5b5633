// A float as two tf32 values, which is how tf32x3 multiplies it.
#pragma once

#include <mathdx/numeric/element.hpp>

namespace mathdx::detail {

// The low half is scaled by this, or it would underflow for values below 2^-114.
inline constexpr float low_half_scale = 0x1p10F;

// Tensor cores ignore the last 13 bits of `low`, of which at most one is set.
struct tf32_halves {
  std::uint32_t high, low;
};

// A product leaves out low times low. Only zero has a high half of zero, and no finite value has an infinite one. So
// high times high has the infinities and NaNs of the true product.
MATHDX_HOST_DEVICE tf32_halves halves_of(std::uint32_t code) {
  constexpr std::uint32_t kept = 0x7fffe000;
  constexpr std::uint32_t least = 0x2000;
  const std::uint32_t magnitude = code & float_magnitude;
  const std::uint32_t rounded = lesser(magnitude + least / 2, float_infinity - 1);
  const std::uint32_t finite = magnitude == 0 ? 0 : greater(rounded, least);
  const std::uint32_t special = lesser(magnitude + (least - 1), float_magnitude);
  const std::uint32_t high = ((magnitude < float_infinity ? finite : special) & kept) | (code & ~float_magnitude);
  return {high, float_bits((float_of(code) - float_of(high)) * low_half_scale)};
}

// Low halves, and sums of products with them, are infinite or NaN where the high ones are too, but with any sign. So
// they are made finite, and leave the result to those.
MATHDX_HOST_DEVICE float made_finite(float low) {
  constexpr float largest = 0x1.fffffep127F;
  return __builtin_fmaxf(__builtin_fminf(low, largest), -largest);
}

MATHDX_HOST_DEVICE float joined(float high, float low) {
  return __builtin_fmaf(made_finite(low), 1 / low_half_scale, high);
}
MATHDX_HOST_DEVICE float joined(tf32_halves x) { return joined(float_of(x.high), float_of(x.low)); }

// Along k, the high halves of this many floats are followed by their low halves, so that each is one instruction's.
inline constexpr int floats_in_group = 8;

// In floats from the start of the row or column, where the `nth` float's high half lies.
constexpr int place_of_high_half(int nth) { return nth + (nth & -floats_in_group); }

}  // namespace mathdx::detail
