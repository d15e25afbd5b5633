// A scaled line has a 2-norm of at most L, so a 1-norm of at most L sqrt(k). Rounding two lines to integers therefore
// changes their product by at most L sqrt(k) + k / 4, and nothing else is inexact until the result is rounded. The
// verdict passes where that is within the tolerance times the sum of |a| |b|, of which the magnitudes give a lower
// bound.
#include "slice_numbers.hpp"

#include <bit>
#include <cmath>

namespace mathdx::detail {
namespace {

__extension__ using wide_integer = unsigned __int128;

// Each is the largest that is coprime to those before it.
constexpr int all_moduli[max_moduli] = {256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197};

// Lines pass the verdict if their magnitudes' cosine is about four times this, since a scale may halve each norm.
constexpr double usual_threshold = 1.0 / 64;

// What rounding both inputs to so many bits would cause, but no less than f64's own sums usually do.
double tolerance_of(int mantissa_bits, double k) {
  return greater(std::ldexp(2.0, -mantissa_bits), std::ldexp(std::sqrt(k), -52));
}

// The rounded lines' product must stay under half of the range, with room for the rounding of norms and quotients.
double largest_norm_in(double range, double k) { return std::sqrt(range / 2) * (1 - 0x1p-20) - std::sqrt(k) / 2; }

// The least sum of |a| |b| that passes, in units of the largest norm's square.
double threshold_of(double norm, int mantissa_bits, double k) {
  return (norm * std::sqrt(k) + k / 4) / tolerance_of(mantissa_bits, k) / (norm * norm);
}

slice_modulus describe_modulus(int value) {
  slice_modulus made{.value = value,
                     .fixed_reciprocal = static_cast<int>(((1LL << 38) + value / 2) / value),
                     .reciprocal = 1.0F / static_cast<float>(value)};
  if (static_cast<double>(made.reciprocal) * value < 1) made.reciprocal = std::nextafter(made.reciprocal, 1.0F);
  for (int i = 0; i < 8; ++i) made.byte_weights[i / 4] |= static_cast<unsigned>((1ULL << 8 * i) % value) << 8 * (i % 4);
  const auto offset = static_cast<unsigned>(((1ULL << 63) + (1ULL << 23)) % value);
  made.addend = std::bit_cast<unsigned>(0x1p23F) + value - offset;
  return made;
}

limbs limbs_of(wide_integer value) {
  limbs made;
  for (double& limb : made.each) {
    limb = static_cast<double>(static_cast<std::uint64_t>(value) % (1ULL << limbs::bits));
    value >>= limbs::bits;
  }
  return made;
}

wide_integer weight_of(int modulus, wide_integer range) {
  const wide_integer others = range / modulus;
  const auto residue = static_cast<int>(others % modulus);
  int inverse = 1;
  while (inverse * residue % modulus != 1) ++inverse;
  return others * inverse;
}

}  // namespace

int count_moduli(int mantissa_bits, long long k) {
  const auto length = static_cast<double>(k);
  double range = 1;
  for (int count = 1; count < max_moduli; ++count) {
    range *= all_moduli[count - 1];
    const double norm = largest_norm_in(range, length);
    if (norm > 0 && threshold_of(norm, mantissa_bits, length) <= usual_threshold) return count;
  }
  return max_moduli;
}

slice_numbers find_slice_numbers(int mantissa_bits, long long k) {
  slice_numbers found;
  found.moduli.count = count_moduli(mantissa_bits, k);
  wide_integer range = 1;
  for (int i = 0; i < found.moduli.count; ++i) range *= all_moduli[i];
  for (int i = 0; i < found.moduli.count; ++i) {
    found.moduli.each[i] = describe_modulus(all_moduli[i]);
    found.weights[i] = limbs_of(weight_of(all_moduli[i], range));
  }
  found.range = limbs_of(range);
  found.range_reciprocal = 1 / static_cast<double>(range);

  const auto length = static_cast<double>(k);
  const double norm = largest_norm_in(static_cast<double>(range), length);
  found.largest_norm = norm;
  found.magnitude_gain = usual_magnitude * std::sqrt(length) / norm;
  const double largest_sum = usual_magnitude * usual_magnitude * length;
  found.needed_sum = static_cast<int>(threshold_of(norm, mantissa_bits, length) * largest_sum * (1 + 0x1p-20)) + 1;
  found.needed_scale = std::ilogb(norm * norm) + 1 - 1023;
  return found;
}

}  // namespace mathdx::detail
