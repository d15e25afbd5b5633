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

struct shuffle {
  u32 mode;  // up, down, bfly or idx
  operand result, in_range, value, step, bounds, members;

  // The lane to read, if it is within the bounds.
  std::optional<u32> source_of(const warp& by, u32 lane) const {
    constexpr u32 up = 0;
    const int self = static_cast<int>(lane);
    const int offset = static_cast<int>(by.get(step, lane) & 31);
    const int segment = static_cast<int>(by.get(bounds, lane) >> 8 & 31);
    const int limit = (self & segment) | static_cast<int>(by.get(bounds, lane) & 31 & ~segment);
    const int source =
        std::array{self - offset, self + offset, self ^ offset, (self & segment) | (offset & ~segment)}[mode];
    if (mode == up ? source < limit : source > limit) return std::nullopt;
    return source;
  }

  void operator()(warp& by) const {
    if (!by.gather(members)) return;
    per_lane<u32> sources{};
    per_lane<u32> values{};
    lane_mask within = 0;
    lane_mask from_absent = 0;
    for (const u32 lane : each_lane{by.mask}) {
      const std::optional<u32> source = source_of(by, lane);
      sources[lane] = source.value_or(lane);
      const bool present = (by.get(members, lane) & by.mask & lane_bit(sources[lane])) != 0;
      values[lane] = present ? by.get(value, sources[lane]) : ~0U;
      within |= source ? lane_bit(lane) : 0;
      from_absent |= present ? 0 : lane_bit(lane);
    }
    if (by.undefined.any()) by.undefined.follow_shuffle(by, result, value, sources);
    by.undefined.add(by, result, from_absent, undefined_value::absent_lane);
    by.commit(result, values);
    if (in_range) by.set_predicate(in_range, within);
  }
};

}  // namespace

action decode_shuffle(decoder& d) {
  decoder::require(d.take("sync") && d.take("b32"));
  return d.make(shuffle{d.take_one({"up", "down", "bfly", "idx"}), d.out(0, b32_type), d.second_out(0),
                        d.in(1, b32_type), d.in(2, b32_type), d.in(3, b32_type), d.in(4, b32_type)});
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
