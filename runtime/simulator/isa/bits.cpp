// Logic, shifts and bit fields.
#include <functional>

#include "isa/instructions.hpp"

namespace sim {
namespace {

template <class Function>
action logic(decoder& d, type as, Function function) {
  if (as.kind != type::predicate) {
    return as.bits == 64 ? vectorised<u64, u64, u64>(d, function) : vectorised<u32, u32, u32>(d, function);
  }
  return d.make([function, result = d.out(0, as), a = d.in(1, as), b = d.in(2, as)](warp& by) {
    by.set_predicate(result, function(by.predicate(a), by.predicate(b)));
  });
}

u64 extract_field(type as, u64 value, u32 position, u32 length) {
  if (length == 0) return 0;
  const u32 inside = position < as.bits ? std::min<u32>(length, as.bits - position) : 0;
  const u64 field = inside != 0 ? value >> position & low_bits(inside) : 0;
  const bool negative = as.is_signed() && (value >> std::min<u32>(position + length - 1, as.bits - 1) & 1) != 0;
  return negative ? field | ~low_bits(inside) : field;
}

u64 field_mask(u32 position, u32 length) { return position < 64 ? low_bits(length) << position : 0; }

action permute(decoder& d) {
  // The selectors that each mode's two control bits stand for.
  static constexpr u16 modes[6][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                      {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                      {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  const int mode = d.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  return vectorised<u32, u32, u32, u32>(d, [mode](u32 a, u32 b, u32 control) {
    if (mode >= 0) control = modes[mode][control & 3];
    u32 result = 0;
    for (u32 index = 0; index < 4; ++index) {
      const u32 selector = control >> (4 * index);
      const u32 byte = ((selector & 4) != 0 ? b : a) >> (8 * (selector & 3)) & 0xff;
      result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * index);
    }
    return result;
  });
}

u64 nth_set_bit(u64 bits, u64 base, u64 offset) {
  int count = static_cast<i32>(offset);
  const int step = count > 0 ? 1 : -1;
  if (count == 0) return base < 32 && (bits >> base & 1) != 0 ? base : ~u64{0};
  for (u64 position = base; position < 32; position += step) {
    if ((bits >> position & 1) != 0) count -= step;
    if (count == 0) return position;
  }
  return ~u64{0};
}

action count_bits(decoder& d, type as) {
  const auto unary = [&](auto function) { return lane_by_lane(d, d.out(0, b32_type), function, d.in(1, as)); };
  if (d.name() == "popc") return unary([](u64 a) { return std::popcount(a); });
  if (d.name() == "clz") return unary([as](u64 a) { return as.bits - std::bit_width(a); });
  return unary([as, as_shift = d.take("shiftamt")](u64 a) {
    const bool negative = as.is_signed() && sign_extend(a, as.bits) < 0;
    const int top = std::bit_width(negative ? ~as.extend(a) : a) - 1;
    return as_shift && top >= 0 ? as.bits - 1 - top : top;
  });
}

action with_clamp_mode(decoder& d, type as) {
  const bool clamps = d.take_one({"wrap", "clamp"}) == 1;
  const auto amount = [clamps](u32 count) { return clamps ? std::min(count, 32U) : count & 31; };
  if (d.name() == "shf") {
    return vectorised<u32, u32, u32, u32>(d,
                                          [amount, left = d.take_one({"r", "l"}) == 1](u32 a, u32 b, u32 count) -> u32 {
                                            return ((u64{b} << 32) | a) >> (left ? 32 - amount(count) : amount(count));
                                          });
  }
  return lane_by_lane(
      d, d.out(0, as),
      [=, masks = d.name() == "bmsk"](u64 a, u64 b) {
        return masks ? field_mask(amount(a), amount(b)) : extract_field(as, a, 0, amount(b));
      },
      d.in(1, as), d.in(2, as));
}

}  // namespace

action decode_logic(decoder& d) {
  const type as = d.take_type();
  if (d.name() == "and") return logic(d, as, std::bit_and<>{});
  if (d.name() == "or") return logic(d, as, std::bit_or<>{});
  if (d.name() == "xor") return logic(d, as, std::bit_xor<>{});
  if (as.kind != type::predicate) {
    return as.bits == 64 ? vectorised<u64, u64>(d, std::bit_not<>{}) : vectorised<u32, u32>(d, std::bit_not<>{});
  }
  return d.make([result = d.out(0, as), a = d.in(1, as)](warp& by) { by.set_predicate(result, ~by.predicate(a)); });
}

action decode_shift(decoder& d) {
  const type as = d.take_type();
  const bool left = d.name() == "shl";
  if (as.bits == 64) {
    if (left) return vectorised<u64, u64, u32>(d, [](u64 a, u32 count) { return count < 64 ? a << count : 0; });
    if (as.is_signed()) return vectorised<i64, i64, u32>(d, [](i64 a, u32 count) { return a >> std::min(count, 63U); });
    return vectorised<u64, u64, u32>(d, [](u64 a, u32 count) { return count < 64 ? a >> count : 0; });
  }
  const u32 unused = 32 - as.bits;
  if (left) return vectorised<u32, u32, u32>(d, [](u32 a, u32 count) { return count < 32 ? a << count : 0; });
  if (as.is_signed()) {
    return vectorised<i32, u32, u32>(
        d, [unused](u32 a, u32 count) { return static_cast<i32>(a << unused) >> unused >> std::min(count, 31U); });
  }
  return vectorised<u32, u32, u32>(
      d, [unused](u32 a, u32 count) { return count < 32 ? a << unused >> unused >> count : 0; });
}

action decode_bits(decoder& d) {
  const type as = d.take_type();
  const std::string_view name = d.name();
  if (name == "prmt") return permute(d);
  if (name == "popc" || name == "clz" || name == "bfind") return count_bits(d, as);
  if (name == "shf" || name == "bmsk" || name == "szext") return with_clamp_mode(d, as);
  const operand result = d.out(0, as);
  const operand a = d.in(1, as);
  if (name == "cnot") return lane_by_lane(d, result, [as](u64 x) -> u64 { return as.extend(x) == 0 ? 1 : 0; }, a);
  if (name == "brev")
    return lane_by_lane(d, result, [as](u64 x) { return __builtin_bitreverse64(x) >> (64 - as.bits); }, a);
  if (name == "fns") return lane_by_lane(d, result, &nth_set_bit, a, d.in(2, as), d.in(3, as));
  if (name == "bfe") {
    return lane_by_lane(
        d, result, [as](u64 x, u8 position, u8 length) { return extract_field(as, x, position, length); }, a,
        d.in(2, b32_type), d.in(3, b32_type));
  }
  if (name == "bfi") {
    const auto insert = [](u64 field, u64 into, u8 position, u8 length) {
      return (into & ~field_mask(position, length)) | (field << (position % 64) & field_mask(position, length));
    };
    return lane_by_lane(d, result, insert, a, d.in(2, as), d.in(3, b32_type), d.in(4, b32_type));
  }
  const auto look_up = [table = d.immediate(4)](u64 x, u64 y, u64 z) {
    u64 bits = 0;
    for (u32 row = 0; row < 8; ++row) {
      if ((table >> row & 1) != 0)
        bits |= ((row & 4) != 0 ? x : ~x) & ((row & 2) != 0 ? y : ~y) & ((row & 1) != 0 ? z : ~z);
    }
    return bits;
  };
  return lane_by_lane(d, result, look_up, a, d.in(2, as), d.in(3, as));
}

}  // namespace sim
