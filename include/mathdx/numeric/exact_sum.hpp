// Sums of floats as integers, which are exact and so do not depend on the order of their terms.
#pragma once

#include <mathdx/core/arithmetic.hpp>
#include <mathdx/numeric/element.hpp>

namespace mathdx::detail {

// A sum is a fixed-point number with room for every float. Each of its limbs is a 64-bit word that takes 40 bits of a
// term, so no carry is needed until the end. The lowest two bits of all say whether +inf and -inf were added, and a NaN
// counts as both.
struct exact_sum {
  static constexpr int limbs = 7, limb_bits = 40;
  static constexpr int spare_bits = 3, fraction_bits = 149 + spare_bits;
  static constexpr long long most_terms = 1LL << (62 - limb_bits);
  static constexpr unsigned plus_infinity = 1, minus_infinity = 2;

  long long limb[limbs]{};

  static constexpr long long carry_of(long long digits) { return ((digits >> (limb_bits - 1)) + 1) >> 1; }
  // What the bits of a subnormal float, or of zero, add to the first limb.
  static constexpr int subnormal_term(unsigned code) {
    const int size = static_cast<int>(code & 0x7fffff) << spare_bits;
    return code >> 31 == 0 ? size : -size;
  }
  // Of the bits of a float that is not finite.
  static constexpr unsigned infinities_in(unsigned code) {
    return code << 9 != 0 ? plus_infinity | minus_infinity : code >> 31 == 0 ? plus_infinity : minus_infinity;
  }

  // Which no sum of `most_terms` is.
  static constexpr bool is_near_overflow(long long digits) { return digits >= 1LL << 62 || digits <= -(1LL << 62); }

  // Within a unit in the last place. Digits of either sign keep the additions from cancelling.
  MATHDX_HOST_DEVICE double value() const {
    const unsigned infinities = limb[0] & (plus_infinity | minus_infinity);
    // As bits, which -ffast-math allows.
    constexpr unsigned long long infinity = 0x7ffULL << 52, sign = 1ULL << 63, quiet_nan = 0xfffULL << 51;
    if (infinities == (plus_infinity | minus_infinity)) return same_bits<double>(quiet_nan);
    if (infinities != 0) return same_bits<double>(infinities == plus_infinity ? infinity : infinity | sign);
    double sum = 0, unit = 0x1p-149 / (1 << spare_bits);
    long long carry = 0;
    MATHDX_UNROLL
    for (const long long each : limb) {
      const long long digits = each + carry;
      carry = carry_of(digits);
      sum += static_cast<double>(digits - (carry << limb_bits)) * unit;
      unit *= 1LL << limb_bits;
    }
    return sum + static_cast<double>(carry) * unit;
  }
};

// What a normal float adds to one limb and to the next. Each part has either sign, so most terms have only the first.
struct exact_term {
  unsigned limb;
  long long low;
  int high;

  static constexpr unsigned exponent_of(unsigned code) { return code >> 23 & 0xff; }
  static constexpr bool is_normal(unsigned code) { return exponent_of(code) - 1 < 0xfe; }

  MATHDX_HOST_DEVICE explicit exact_term(unsigned code)
      : limb((exponent_of(code) - 1 + exact_sum::spare_bits) / exact_sum::limb_bits) {
    // In units of the limb it is an integer, of 63 bits at most.
    const unsigned shift = exact_sum::fraction_bits - limb * exact_sum::limb_bits;
    const auto whole = static_cast<long long>(same_bits<float>(code + (shift << 23)));
    high = limb + 1 == exact_sum::limbs ? 0 : static_cast<int>(exact_sum::carry_of(whole));
    low = whole - (static_cast<long long>(high) << exact_sum::limb_bits);
  }
};

}  // namespace mathdx::detail
