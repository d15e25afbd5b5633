// cvt, between every pair of integer and floating types.
#include <cmath>

#include "isa/instructions.hpp"

namespace sim {
namespace {

using i128 = __int128;

double round_to_integer(double value, rounding mode) {
  switch (mode) {
    case rounding::toward_zero: return std::trunc(value);
    case rounding::down: return std::floor(value);
    case rounding::up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

u64 clamp_to(type to, i128 value) {
  const i128 most = low_bits(to.is_signed() ? to.bits - 1 : to.bits);
  return std::clamp(value, to.is_signed() ? -most - 1 : 0, most);
}

struct conversion {
  type to, from;
  rounding mode;
  bool integral, flushes, saturates, stays_finite, relu;

  double from_integer(u64 bits) const {
    const bool negative = from.is_signed() && sign_extend(bits, from.bits) < 0;
    u64 magnitude = negative ? -from.extend(bits) : from.extend(bits);
    const int excess = std::max(static_cast<int>(std::bit_width(magnitude)) - 53, 0);
    const u64 dropped = magnitude & low_bits(excess);
    magnitude >>= excess;
    // A narrower result needs only to know that bits were lost. A double is rounded here.
    if (to.bits < 64) {
      magnitude |= dropped != 0 ? 1 : 0;
    } else if (dropped != 0 && rounds_away(mode, negative, magnitude, dropped, u64{1} << (excess - 1))) {
      ++magnitude;
    }
    return static_cast<double>(magnitude) * (negative ? -(1 << excess) : 1 << excess);
  }

  // A few conversions keep a NaN's sign and payload. The rest give the canonical one.
  u64 not_a_number(u64 bits) const {
    if (from.format == bf16_format && to == f32_type) return bits << 16;
    if (to.format == tf32_format)
      return (mode == rounding::nearest_away ? bits : f32_format.nan()) & ~low_bits(tf32_padding);
    if (from.bits != 64 && to.bits != 64) return to.format.nan();
    const u64 fraction = bits << (64 - from.format.fraction_bits) | u64{1} << 63;
    return ((bits & from.format.sign()) != 0 ? to.format.sign() : 0) | to.format.infinity() |
           fraction >> (64 - to.format.fraction_bits);
  }

  u64 element(u64 bits) const {
    if (!from.is_float() && !to.is_float()) {
      const u64 value = from.extend(bits);
      return saturates ? clamp_to(to, from.is_signed() ? i128{static_cast<i64>(value)} : i128{value})
                       : to.extend(value);
    }
    if (flushes && from == f32_type) bits = flush_subnormal(bits, f32_format);
    double value = from.is_float() ? from.to_double(bits) : from_integer(bits);
    if (integral) value = round_to_integer(value, mode);
    if (!to.is_float()) {
      if (std::isnan(value)) return to.bits == 64 || from.bits == 64 ? to.extend(u64{1} << (to.bits - 1)) : 0;
      return clamp_to(to, static_cast<i128>(std::clamp(value, -0x1p64, 0x1p64)));
    }
    if (saturates) value = value > 0 ? std::min(value, 1.0) : 0;
    if (relu && value <= 0) value = 0;
    if (std::isnan(value)) return not_a_number(bits);
    const u64 result = narrow(value, to.format, mode, stays_finite);
    if (to.format == tf32_format) return result << tf32_padding;
    return flushes && to == f32_type ? flush_subnormal(result, f32_format) : result;
  }
};

std::optional<action> between_integers(decoder& d, type to, type from, operand result, operand source) {
  const u32 unused = 32 - std::min<u32>(from.bits, 32);
  const bool widens = to.bits > from.bits || (to.bits == from.bits && to.kind == from.kind);
  if (result.bytes == 4 && source.bytes == 8 && to.bits == 32 && from.bits == 64) {
    return vectorised<u32, u64>(d, [](u64 a) { return static_cast<u32>(a); });
  }
  if (source.bytes != 4 || !widens || result.bytes != to.register_bytes() || to.bits < 32) return std::nullopt;
  const auto extend = [unused, is_signed = from.is_signed()](u32 a) {
    return is_signed ? i64{static_cast<i32>(a << unused) >> unused} : i64{a << unused >> unused};
  };
  return result.bytes == 8 ? vectorised<u64, u32>(d, extend) : vectorised<u32, u32>(d, extend);
}

// Saturates two integers, and shifts what a third operand holds above them.
action pack(decoder& d) {
  decoder::require(d.take("sat"));
  const type to = d.take_type();
  decoder::require(d.take("s32") && (to.bits == 16 || (to.bits == 8 && d.take("b32"))));
  const auto field = [to](u64 bits) { return clamp_to(to, static_cast<i32>(bits)) & low_bits(to.bits); };
  return lane_by_lane(
      d, d.out(0, b32_type), [=](u64 a, u64 b, u64 c) { return (((c << to.bits) | field(a)) << to.bits) | field(b); },
      d.in(1, b32_type), d.in(2, b32_type), d.in(to.bits == 8 ? 3 : 1, b32_type));
}

}  // namespace

action decode_convert(decoder& d) {
  if (d.take("pack")) return pack(d);
  const type to = d.take_type();
  const type from = d.take_type();
  decoder::require(to.kind != type::predicate && from.kind != type::predicate);
  const int integral = d.take_any({"rni", "rnai", "rzi", "rmi", "rpi"});
  const rounding mode =
      integral >= 0 ? static_cast<rounding>(integral) : d.take_rounding().value_or(rounding::nearest_even);
  const conversion how{
      to, from, mode, integral >= 0, d.take("ftz"), d.take("sat"), d.take("satfinite"), d.take("relu")};
  const operand result = d.out(0, to, true);
  const operand source = d.in(1, from, true);
  if (to.count == 2) {
    // Of two separate sources, the first lands in the upper half.
    return lane_by_lane(
        d, result,
        [how](u64 upper, u64 lower) {
          return (how.element(how.from.count == 2 ? upper >> how.from.bits : upper) << how.to.bits) |
                 how.element(lower);
        },
        source, from.count == 2 ? source : d.in(2, from));
  }
  if (!to.is_float() && !from.is_float() && !how.saturates) {
    if (const auto fast = between_integers(d, to, from, result, source)) return *fast;
  }
  return lane_by_lane(d, result, [how](u64 bits) { return how.element(bits); }, source);
}

}  // namespace sim
