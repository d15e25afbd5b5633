// Shuffles, votes and reductions.
#include "isa/instructions.hpp"

namespace sim {
namespace {

// Calls `answer(lane, partners)` for each lane once its partners have come. It returns a value and a truth.
template <class Answer>
action exchange(decoder& d, operand result, operand truth, Answer answer) {
  return d.make([=, members = d.in(d.argument_count() - 1, b32_type)](warp& by) {
    if (!by.gather(members)) return;
    per_lane<u32> values{};
    lane_mask truths = 0;
    for (const u32 lane : each_lane{by.mask}) {
      const std::pair<u32, bool> given = answer(by, lane, by.get(members, lane) & by.mask);
      values[lane] = given.first;
      truths |= given.second ? lane_bit(lane) : 0;
    }
    if (result) by.commit(result, values);
    if (truth) by.set_predicate(truth, truths);
  });
}

action vote(decoder& d) {
  const u32 mode = d.take_one({"all", "any", "uni", "ballot"});
  const type as = d.take_type();
  const operand result = d.out(0, as.kind == type::predicate ? as : b32_type);
  return exchange(d, result.bytes == 1 ? operand{} : result, result.bytes == 1 ? result : operand{},
                  [mode, a = d.in(1, predicate_type)](const warp& by, u32, lane_mask partners) {
                    const lane_mask yes = by.predicate(a) & partners;
                    return std::pair(
                        yes, (mode != 1 && yes == partners) || (mode == 1 && yes != 0) || (mode == 2 && yes == 0));
                  });
}

action match(decoder& d) {
  const bool all = d.take_one({"any", "all"}) == 1;
  return exchange(d, d.out(0, b32_type), d.second_out(0),
                  [all, a = d.in(1, d.take_type())](const warp& by, u32 lane, lane_mask partners) {
                    lane_mask same = 0;
                    for (const u32 other : each_lane{partners})
                      same |= by.get(a, other) == by.get(a, lane) ? lane_bit(other) : 0;
                    return std::pair(all && same != partners ? 0 : same, same == partners);
                  });
}

action reduce(decoder& d) {
  const u32 operation = d.take_one({"add", "min", "max", "and", "or", "xor"});
  const type as = d.take_type();
  decoder::require(!as.is_float());
  return exchange(d, d.out(0, b32_type), {}, [=, a = d.in(1, b32_type)](const warp& by, u32, lane_mask partners) {
    i64 total = as.extend(by.get(a, first_lane(partners)));
    for (const u32 other : each_lane{partners & (partners - 1)}) {
      const i64 x = as.extend(by.get(a, other));
      total = std::array{total + x, std::min(total, x), std::max(total, x), total & x, total | x, total ^ x}[operation];
    }
    return std::pair(static_cast<u32>(total), false);
  });
}

}  // namespace

action decode_shuffle(decoder& d) {
  constexpr u32 up = 0;
  decoder::require(d.take("sync") && d.take("b32"));
  const u32 mode = d.take_one({"up", "down", "bfly", "idx"});
  return exchange(
      d, d.out(0, b32_type), d.second_out(0),
      [mode, a = d.in(1, b32_type), b = d.in(2, b32_type), c = d.in(3, b32_type)](const warp& by, u32 lane, lane_mask) {
        const int self = static_cast<int>(lane);
        const int offset = static_cast<int>(by.get(b, lane) & 31);
        const int segment = static_cast<int>(by.get(c, lane) >> 8 & 31);
        const int limit = (self & segment) | static_cast<int>(by.get(c, lane) & 31 & ~segment);
        const int source =
            std::array{self - offset, self + offset, self ^ offset, (self & segment) | (offset & ~segment)}[mode];
        const bool valid = mode == up ? source >= limit : source <= limit;
        return std::pair(static_cast<u32>(by.get(a, valid ? source : self)), valid);
      });
}

action decode_vote(decoder& d) {
  if (d.name() == "activemask") {
    return d.make([result = d.out(0, d.take_type())](warp& by) {
      for (const u32 lane : each_lane{by.mask}) by.set(result, lane, by.mask);
    });
  }
  decoder::require(d.take("sync"));
  if (d.name() == "vote") return vote(d);
  if (d.name() == "match") return match(d);
  if (d.name() == "redux") return reduce(d);
  return exchange(d, d.out(0, b32_type), d.second_out(0), [](const warp&, u32 lane, lane_mask partners) {
    return std::pair(first_lane(partners), lane == first_lane(partners));
  });
}

}  // namespace sim
