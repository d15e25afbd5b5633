// Encodes and decodes each precision from its field widths alone.
#include "support/number.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace support {
namespace {

using enum mathdx::precision;

// In the order of mathdx::precision.
constexpr std::array<format, 16> formats{{
    {"e4m3", 1, 4, 4, true},
    {"e5m2", 1, 5, 3, true},
    {"f16", 2, 5, 11, true},
    {"bf16", 2, 8, 8, true},
    {"tf32", 4, 8, 11, true},
    {"f32", 4, 8, 24, true},
    {"f64", 8, 11, 53, true},
    {"i8", 1, 0, 7, true},
    {"i16", 2, 0, 15, true},
    {"i32", 4, 0, 31, true},
    {"i64", 8, 0, 63, true},
    {"u8", 1, 0, 8, false},
    {"u16", 2, 0, 16, false},
    {"u32", 4, 0, 32, false},
    {"u64", 8, 0, 64, false},
    {"tf32x3", 4, 8, 24, true},
}};

constexpr real infinity = std::numeric_limits<real>::infinity();
constexpr real not_a_number = std::numeric_limits<real>::quiet_NaN();

constexpr std::uint64_t ones(int count) { return count == 64 ? ~0ULL : (1ULL << count) - 1; }

int bias_of(const format& f) { return (1 << (f.exponent_bits - 1)) - 1; }

// tf32 has f32's fields, and leaves the low bits zero.
int fraction_bits_of(const format& f) { return (8 * f.bytes) - 1 - f.exponent_bits; }

// Subnormals and zero count as having the smallest normal exponent.
int exponent_of(const format& f, real value) {
  return std::max(value == 0 ? -bias_of(f) : std::ilogb(value), 1 - bias_of(f));
}

std::uint64_t float_bits(mathdx::precision type, real value) {
  const format& f = format_of(type);
  const int fraction_bits = fraction_bits_of(f);
  if (std::isnan(value)) return ones((8 * f.bytes) - 1);
  const std::uint64_t sign = std::signbit(value) ? 1ULL << ((8 * f.bytes) - 1) : 0;
  if (std::isinf(value)) return sign | (ones(f.exponent_bits) << fraction_bits);
  const int exponent = exponent_of(f, value);
  const auto significand = static_cast<std::uint64_t>(std::ldexp(std::fabs(value), fraction_bits - exponent));
  // A normal value's hidden bit carries into the exponent field.
  return sign | ((static_cast<std::uint64_t>(exponent + bias_of(f) - 1) << fraction_bits) + significand);
}

real float_value(mathdx::precision type, std::uint64_t bits) {
  const format& f = format_of(type);
  const int fraction_bits = fraction_bits_of(f);
  const real sign = (bits >> ((8 * f.bytes) - 1)) != 0 ? -1 : 1;
  const std::uint64_t field = (bits >> fraction_bits) & ones(f.exponent_bits);
  const std::uint64_t fraction = bits & ones(fraction_bits);
  if (field == ones(f.exponent_bits)) {
    if (type != e4m3) return fraction == 0 ? sign * infinity : not_a_number;
    if (fraction == ones(fraction_bits)) return not_a_number;
  }
  const std::uint64_t significand = field == 0 ? fraction : fraction | (1ULL << fraction_bits);
  const int exponent = std::max(static_cast<int>(field), 1) - bias_of(f);
  return sign * std::ldexp(static_cast<real>(significand), exponent - fraction_bits);
}

}  // namespace

const format& format_of(mathdx::precision type) { return formats.at(static_cast<std::size_t>(type)); }

real largest_value(mathdx::precision type) {
  const format& f = format_of(type);
  if (f.is_integer()) return static_cast<real>(ones(f.digits));
  if (type == e4m3) return 448;  // it has no infinity, and spends one code on NaN
  return std::ldexp(static_cast<real>(ones(f.digits)), bias_of(f) + 1 - f.digits);
}

real spacing_at(mathdx::precision type, real value) {
  const format& f = format_of(type);
  return f.is_integer() ? 1 : std::ldexp(real{1}, exponent_of(f, value) + 1 - f.digits);
}

real round_to(mathdx::precision type, real value) {
  const format& f = format_of(type);
  if (std::isnan(value)) return f.is_integer() ? 0 : value;
  const real step = std::isinf(value) ? 1 : spacing_at(type, value);
  const real rounded = std::rint(value / step) * step;
  const real largest = largest_value(type);
  if (f.is_integer()) return std::clamp(rounded, f.is_signed ? -largest - 1 : 0, largest);
  if (std::fabs(rounded) <= largest) return rounded;
  return std::copysign(f.bytes == 1 ? largest : infinity, value);
}

void encode(mathdx::precision type, real value, std::byte* bytes) {
  const format& f = format_of(type);
  const real rounded = round_to(type, value);
  std::uint64_t bits = 0;
  if (f.is_integer()) {
    bits = rounded < 0 ? 0 - static_cast<std::uint64_t>(-rounded) : static_cast<std::uint64_t>(rounded);
  } else {
    bits = float_bits(type, rounded);
  }
  std::memcpy(bytes, &bits, f.bytes);
}

real decode(mathdx::precision type, const std::byte* bytes) {
  const format& f = format_of(type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, f.bytes);
  if (!f.is_integer()) return float_value(type, bits);
  const bool negative = f.is_signed && (bits >> f.digits) != 0;
  return static_cast<real>(bits) - (negative ? std::ldexp(real{1}, 8 * f.bytes) : 0);
}

}  // namespace support
