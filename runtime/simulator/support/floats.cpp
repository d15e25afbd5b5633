// Conversions between double and the narrower floating-point formats.
#include "support/floats.hpp"

#include <algorithm>
#include <limits>

namespace sim {
namespace {

double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<u64>(exponent + 1023) << 52); }

}  // namespace

bool rounds_away(rounding mode, bool negative, u64 kept, u64 dropped, u64 half) {
  switch (mode) {
    case rounding::nearest_even: return dropped > half || (dropped == half && (kept & 1) != 0);
    case rounding::nearest_away: return dropped >= half;
    case rounding::down: return dropped != 0 && negative;
    case rounding::up: return dropped != 0 && !negative;
    default: return false;
  }
}

double widen(u64 bits, float_format format) {
  if (format == f64_format) return std::bit_cast<double>(bits);
  if (format == f32_format) return std::bit_cast<float>(static_cast<u32>(bits));
  const u64 magnitude = bits & format.nan();
  double value = 0;
  if (magnitude > format.largest()) {
    value = format.has_infinity && magnitude == format.infinity() ? std::numeric_limits<double>::infinity()
                                                                  : std::numeric_limits<double>::quiet_NaN();
  } else {
    const int field = static_cast<int>(magnitude >> format.fraction_bits);
    const u64 significand = (magnitude & low_bits(format.fraction_bits)) | (u64{field != 0} << format.fraction_bits);
    value = static_cast<double>(significand) *
            power_of_two((field != 0 ? field : 1) - format.bias() - static_cast<int>(format.fraction_bits));
  }
  return (bits & format.sign()) != 0 ? -value : value;
}

u64 narrow(double value, float_format format, rounding mode, bool saturate) {
  const u64 bits = std::bit_cast<u64>(value);
  if (format == f64_format) return bits;
  const bool negative = (bits >> 63) != 0;
  const u64 sign = negative ? format.sign() : 0;
  const u64 magnitude = bits & f64_format.nan();
  if (magnitude > f64_format.infinity()) return format.nan();
  const u64 beyond = format.has_infinity ? format.infinity() : format.nan();
  if (magnitude == f64_format.infinity()) return sign | (saturate ? format.largest() : beyond);
  if (magnitude == 0) return sign;

  const int exponent = static_cast<int>(magnitude >> 52) - 1023;
  const int below_normal = std::max(format.least_exponent() - exponent, 0);
  const u32 shift = std::min<u32>(52 - format.fraction_bits + below_normal, 62);
  const u64 significand = (magnitude & low_bits(52)) | (u64{1} << 52);
  u64 kept = significand >> shift;
  kept += rounds_away(mode, negative, kept, significand & low_bits(shift), u64{1} << (shift - 1)) ? 1 : 0;
  // The hidden bit adds one to the exponent field, and a carry out of the fraction another.
  const u64 result =
      kept + (static_cast<u64>(exponent + below_normal - format.least_exponent()) << format.fraction_bits);
  if (result <= format.largest()) return sign | result;
  return sign | (!saturate && rounds_away(mode, negative, 0, 2, 1) ? beyond : format.largest());
}

}  // namespace sim
