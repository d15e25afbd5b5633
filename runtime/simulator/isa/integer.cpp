// Integer arithmetic.
#include "isa/instructions.hpp"

namespace sim {
namespace {

using i128 = __int128;
using u128 = unsigned __int128;

enum product_part : u8 { low, high, wide };

i128 value_of(type as, u64 bits) { return as.is_signed() ? i128{sign_extend(bits, as.bits)} : i128{as.extend(bits)}; }

u64 product(type as, u32 part, u64 a, u64 b) {
  const u128 full = static_cast<u128>(value_of(as, a)) * static_cast<u128>(value_of(as, b));
  return part == high ? full >> as.bits : full;
}

// Applies `function` to each element's value.
template <class Function>
action elementwise(decoder& d, type as, Function function) {
  const operand a = d.in(1, as);
  return lane_by_lane(
      d, d.out(0, as),
      [=](u64 x, u64 y) {
        u64 result = 0;
        for (u32 shift = 0; shift < as.bits * as.count; shift += as.bits) {
          result |= (static_cast<u64>(function(value_of(as, x >> shift), value_of(as, y >> shift))) & low_bits(as.bits))
                    << shift;
        }
        return result;
      },
      a, d.argument_count() > 2 ? d.in(2, as) : a);
}

// Low bits do not depend on higher ones, so 16-bit forms share the 32-bit code.
template <class T>
std::optional<action> wrapping(decoder& d) {
  if (d.name() == "add") return vectorised<T, T, T>(d, [](T a, T b) { return a + b; });
  if (d.name() == "sub") return vectorised<T, T, T>(d, [](T a, T b) { return a - b; });
  if (d.name() == "neg") return vectorised<T, T>(d, [](T a) { return -a; });
  if (d.name() == "mul" && d.take("lo")) return vectorised<T, T, T>(d, [](T a, T b) { return a * b; });
  if (d.name() == "mad" && d.take("lo")) return vectorised<T, T, T, T>(d, [](T a, T b, T c) { return (a * b) + c; });
  return std::nullopt;
}

template <class T, class Wide>
std::optional<action> of_32_bits(decoder& d) {
  if (d.name() == "min") return vectorised<T, T, T>(d, [](T a, T b) { return std::min(a, b); });
  if (d.name() == "max") return vectorised<T, T, T>(d, [](T a, T b) { return std::max(a, b); });
  if (d.name() == "mul" && d.take("wide")) return vectorised<Wide, T, T>(d, [](T a, T b) { return Wide{a} * b; });
  if (d.name() == "mul" && d.take("hi")) return vectorised<T, T, T>(d, [](T a, T b) -> T { return Wide{a} * b >> 32; });
  if (d.name() == "mad" && d.take("wide")) {
    return vectorised<u64, T, T, u64>(d, [](T a, T b, u64 c) { return (Wide{a} * b) + c; });
  }
  return std::nullopt;
}

action multiply(decoder& d, type as) {
  const u32 part = d.take_one({"lo", "hi", "wide"});
  type result = as;
  if (part == wide) result.bits *= 2;
  const operand a = d.in(1, as);
  const operand b = d.in(2, as);
  const bool adds = d.name().starts_with("mad");
  const bool narrow = d.name().ends_with("24");
  return lane_by_lane(
      d, d.out(0, result),
      [=](u64 x, u64 y, u64 z) {
        const u64 value =
            narrow ? product({as.kind, 24}, low, x, y) >> (part == high ? 16 : 0) : product(as, part, x, y);
        return value + (adds ? z : 0);
      },
      a, b, adds ? d.in(3, result) : a);
}

action with_carry(decoder& d, type as, bool sets_carry) {
  const bool multiplies = d.name().starts_with("mad");
  const u32 part = multiplies ? d.take_one({"lo", "hi"}) : 0;
  const operand b = d.in(2, as);
  return d.make([=, result = d.out(0, as), a = d.in(1, as), last = multiplies ? d.in(3, as) : b,
                 uses_carry = d.name().ends_with('c'), subtracts = d.name().starts_with("sub")](warp& by) {
    for (const u32 lane : each_lane{by.mask}) {
      const u128 first =
          (multiplies ? product(as, part, by.get(a, lane), by.get(b, lane)) : by.get(a, lane)) & low_bits(as.bits);
      // A GPU subtracts by adding the complement, so its flag is set where nothing is borrowed. nvcc relies on that.
      const u64 second = (subtracts ? ~by.get(last, lane) : by.get(last, lane)) & low_bits(as.bits);
      const u128 total = first + second + (uses_carry ? by.carry >> lane & 1 : u32{subtracts});
      by.set(result, lane, total);
      if (sets_carry) by.carry = (by.carry & ~lane_bit(lane)) | ((total >> as.bits & 1) << lane);
    }
  });
}

action integer_arithmetic(decoder& d, type as) {
  const std::string_view name = d.name();
  const bool sets_carry = d.take("cc");
  if (sets_carry || name.ends_with('c')) return with_carry(d, as, sets_carry);
  const bool saturates = d.take("sat");
  const bool relu = d.take("relu");
  if (!saturates && !relu && as.count == 1) {
    std::optional<action> fast = as.bits == 64 ? wrapping<u64>(d) : wrapping<u32>(d);
    if (!fast && as.bits == 32) fast = as.is_signed() ? of_32_bits<i32, i64>(d) : of_32_bits<u32, u64>(d);
    if (fast) return *fast;
  }
  if (name == "add" || name == "sub") {
    return elementwise(d, as, [saturates, sign = name == "add" ? 1 : -1](i128 a, i128 b) {
      return saturates ? std::clamp<i128>(a + (sign * b), INT32_MIN, INT32_MAX) : a + (sign * b);
    });
  }
  decoder::require(!saturates);
  if (name == "min" || name == "max") {
    return elementwise(d, as, [relu, least = name == "min"](i128 a, i128 b) {
      const i128 chosen = (a < b) == least ? a : b;
      return relu && chosen < 0 ? 0 : chosen;
    });
  }
  if (name == "abs") return elementwise(d, as, [](i128 a, i128) { return a < 0 ? -a : a; });
  // Division by zero is unspecified, and gives all ones on a GPU.
  if (name == "div") return elementwise(d, as, [](i128 a, i128 b) { return b == 0 ? -1 : a / b; });
  if (name == "rem") return elementwise(d, as, [](i128 a, i128 b) { return b == 0 ? -1 : a % b; });
  if (name != "sad") return multiply(d, as);
  return lane_by_lane(
      d, d.out(0, as), [as](u64 a, u64 b, u64 c) { return c + (value_of(as, a) < value_of(as, b) ? b - a : a - b); },
      d.in(1, as), d.in(2, as), d.in(3, as));
}

}  // namespace

action decode_integer(decoder& d) { return integer_arithmetic(d, d.take_type()); }

action decode_arithmetic(decoder& d) {
  const type as = d.take_type();
  return as.is_float() ? decode_float(d, as) : integer_arithmetic(d, as);
}

// The one video instruction that GPUs still have, and so that CUDA's SIMD intrinsics still use.
action decode_byte_difference(decoder& d) {
  d.take_type();
  const type left{d.take_type().kind, 8};
  const type right{d.take_type().kind, 8};
  return lane_by_lane(
      d, d.out(0, b32_type),
      [=, sums = d.take("add")](u64 a, u64 b, u64 c) {
        u64 result = sums ? c : 0;
        for (u32 shift = 0; shift < 32; shift += 8) {
          const u64 difference = std::abs(static_cast<i64>(left.extend(a >> shift) - right.extend(b >> shift)));
          result += sums ? difference : (difference & 0xff) << shift;
        }
        return result;
      },
      d.in(1, b32_type), d.in(2, b32_type), d.in(3, b32_type));
}

action decode_dot(decoder& d) {
  const u32 terms = d.name() == "dp4a" ? 4 : 2;
  const u32 first_byte = terms == 2 ? 2 * d.take_one({"lo", "hi"}) : 0;
  const type left{d.take_type().kind, static_cast<u8>(32 / terms)};
  const type right{d.take_type().kind, 8};
  return lane_by_lane(
      d, d.out(0, b32_type),
      [=](u64 a, u64 b, u64 sum) {
        for (u32 index = 0; index < terms; ++index) {
          sum += left.extend(a >> (left.bits * index)) * right.extend(b >> (8 * (first_byte + index)));
        }
        return sum;
      },
      d.in(1, b32_type), d.in(2, b32_type), d.in(3, b32_type));
}

}  // namespace sim
