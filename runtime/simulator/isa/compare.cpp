// Comparisons and selection.
#include <cmath>

#include "isa/instructions.hpp"

namespace sim {
namespace {

// A comparison is the set of outcomes that satisfy it.
enum outcome : u8 { less = 1, equal = 2, greater = 4, unordered = 8 };

u32 take_comparison(decoder& d) {
  const u32 index = d.take_one({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu",
                                "geu", "lo", "ls", "hi", "hs"});
  constexpr std::array<u32, 4> unsigned_names{less, less | equal, greater, greater | equal};
  return index < 14 ? index + 1 : unsigned_names[index - 14];
}

template <class T>
lane_mask compare(const T* a, const T* b, u32 accepted) {
  using flags = bool __attribute__((ext_vector_type(warp_size)));
  typedef T values __attribute__((ext_vector_type(warp_size), aligned(sizeof(T))));  // NOLINT(modernize-use-using)
  const values& x = *reinterpret_cast<const values*>(a);
  const values& y = *reinterpret_cast<const values*>(b);
  const auto below = __builtin_bit_cast(lane_mask, __builtin_convertvector(x < y, flags));
  const auto same = __builtin_bit_cast(lane_mask, __builtin_convertvector(x == y, flags));
  const auto above = __builtin_bit_cast(lane_mask, __builtin_convertvector(x > y, flags));
  const auto when = [&](outcome kind, lane_mask lanes) { return (accepted & kind) != 0 ? lanes : 0; };
  return when(less, below) | when(equal, same) | when(greater, above) | when(unordered, ~(below | same | above));
}

struct comparison {
  type as;
  u32 accepted;
  bool flushes;
  operand a, b;
  int combiner;  // and, or, xor; or -1
  operand c;

  lane_mask test(const warp& by, u32 element) const {
    if (as.count == 1 && !flushes) {
      const auto with = [&]<class T>(T) { return compare(by.data<T>(a), by.data<T>(b), accepted); };
      if (as.bits == 32) return as.is_float() ? with(float{}) : as.is_signed() ? with(i32{}) : with(u32{});
      if (as.bits == 64) return as.is_float() ? with(double{}) : as.is_signed() ? with(i64{}) : with(u64{});
    }
    per_lane<double> x{};
    per_lane<double> y{};
    const auto value = [&](u64 bits) { return as.to_double(flushes ? flush_subnormal(bits, as.format) : bits); };
    for (const u32 lane : each_lane{by.mask}) {
      x[lane] = value(by.get(a, lane) >> (element * as.bits));
      y[lane] = value(by.get(b, lane) >> (element * as.bits));
    }
    return compare(x.data(), y.data(), accepted);
  }

  lane_mask combine(const warp& by, lane_mask tested) const {
    if (combiner < 0) return tested;
    const lane_mask other = by.predicate(c);
    return std::array{tested & other, tested | other, tested ^ other}[combiner];
  }
};

template <class T>
action select(decoder& d, type as) {
  return d.make([result = d.out(0, as), a = d.in(1, as), b = d.in(2, as), c = d.in(3, predicate_type)](warp& by) {
    if (by.undefined.any()) by.undefined.follow_select(by, result, a, b, c);
    const lane_mask chosen = by.predicate(c);
    per_lane<T> values;
    for (u32 lane = 0; lane < warp_size; ++lane) {
      const T first = by.data<T>(a)[lane];
      const T second = by.data<T>(b)[lane];
      values[lane] = (chosen >> lane & 1) != 0 ? first : second;
    }
    by.commit(result, values);
  });
}

}  // namespace

action decode_compare(decoder& d) {
  const type to = d.name() == "set" ? d.take_type() : predicate_type;
  const type as = d.take_type();
  decoder::require(as.kind != type::predicate);
  comparison test{as, take_comparison(d), d.take("ftz"), d.in(1, as), d.in(2, as), d.take_any({"and", "or", "xor"}),
                  {}};
  if (test.combiner >= 0) test.c = d.in(3, predicate_type);
  const operand result = d.out(0, to);
  if (to.kind == type::predicate) {
    return d.make([test, result, second = d.second_out(0)](warp& by) {
      const lane_mask tested = test.test(by, 0);
      const lane_mask first = test.combine(by, tested);
      if (second) by.set_predicate(second, test.combine(by, test.as.count == 2 ? test.test(by, 1) : ~tested));
      by.set_predicate(result, first);
    });
  }
  return d.make(
      [test, result, truth = to.is_float() ? narrow(1.0, to.format) : low_bits(to.bits / as.count)](warp& by) {
        const lane_mask first = test.combine(by, test.test(by, 0));
        const lane_mask second = test.as.count == 2 ? test.combine(by, test.test(by, 1)) : 0;
        for (const u32 lane : each_lane{by.mask})
          by.set(result, lane, ((first >> lane & 1) | ((second >> lane & 1) << 16)) * truth);
      });
}

action decode_testp(decoder& d) {
  const u32 question = d.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const type as = d.take_type();
  decoder::require(as.is_float());
  return d.make([=, result = d.out(0, predicate_type), a = d.in(1, as)](warp& by) {
    lane_mask answers = 0;
    for (const u32 lane : each_lane{by.mask}) {
      const u64 bits = by.get(a, lane);
      const double x = widen(bits, as.format);
      const bool tiny = flush_subnormal(bits, as.format) != bits;
      if (std::array{std::isfinite(x), std::isinf(x), !std::isnan(x), std::isnan(x), std::isfinite(x) && !tiny,
                     tiny}[question]) {
        answers |= lane_bit(lane);
      }
    }
    by.set_predicate(result, answers);
  });
}

action decode_select(decoder& d) {
  const type as = d.take_type();
  decoder::require(as.kind != type::predicate);
  if (d.name() == "slct") {
    const type tested = d.take_type();
    return lane_by_lane(
        d, d.out(0, as), [tested](u64 a, u64 b, u64 c) { return tested.to_double(c) >= 0 ? a : b; }, d.in(1, as),
        d.in(2, as), d.in(3, tested));
  }
  d.set_role(origin::forwards);
  return as.register_bytes() == 8 ? select<u64>(d, as) : select<u32>(d, as);
}

}  // namespace sim
