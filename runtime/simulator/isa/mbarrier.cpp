// The mbarrier instructions.
#include "machine/mbarrier.hpp"

#include "isa/instructions.hpp"

namespace sim {
namespace {

shared_place place_of(const warp& by, u32 lane, const address_operand& address) {
  return locate_shared(by, lane, address, sizeof(u64), sizeof(u64));
}

// The state that an arrival returns is the number of its phase.
action arrive(decoder& d, ptx::space where, bool drops) {
  const bool expects = d.take("expect_tx");
  d.ignore({"noComplete"});
  return d.make([=, state = d.out(0, b64_type), address = d.address(1, where),
                 amount = d.argument_count() > 2 ? d.in(2, b32_type) : operand{}](warp& by) {
    for (const u32 lane : each_lane{by.mask}) {
      mbarrier& barrier = mbarrier_at(by, lane, place_of(by, lane, address));
      const u32 given = amount ? by.get(amount, lane) : 1;
      const u32 arrivals = expects ? 1 : given;
      if (drops) barrier.expected -= arrivals;
      by.set(state, lane, barrier.phase);
      barrier.arriving.join(by.known);
      count_on_mbarrier(by, lane, barrier, arrivals, expects ? given : 0);
    }
    by.tick();
  });
}

action test(decoder& d, ptx::space where) {
  const bool parity = d.take("parity");
  return d.make([result = d.out(0, predicate_type), address = d.address(1, where),
                 phase = d.in(2, parity ? b32_type : b64_type)](warp& by) {
    lane_mask passed = 0;
    for (lane_mask rest = by.mask; rest != 0;) {
      const u32 lane = first_lane(rest);
      lane_mask alike = 0;
      for (const u32 other : each_lane{rest}) {
        if (address.of(by, other) == address.of(by, lane) && by.get(phase, other) == by.get(phase, lane))
          alike |= lane_bit(other);
      }
      rest &= ~alike;
      const shared_place place = place_of(by, lane, address);
      mbarrier& barrier = mbarrier_at(by, lane, place);
      const auto is_over = [&] { return ((barrier.phase ^ by.get(phase, lane)) & 1) != 0; };
      if (!is_over()) land_bulk_loads(by, lane, *place.owner, barrier);
      if (is_over()) {
        by.known.join(barrier.completed);
        passed |= alike;
      } else {
        by.awaited_address = place.address;
      }
    }
    by.set_predicate(result, passed);
    if (passed != by.mask) by.yield();
  });
}

}  // namespace

action decode_mbarrier(decoder& d) {
  enum : u8 { init, inval, expect_tx, complete_tx, arrive_only, arrive_drop };
  d.take_ordering();
  d.ignore({"b64"});
  const ptx::space where = d.take_space();
  const u32 operation =
      d.take_one({"init", "inval", "expect_tx", "complete_tx", "arrive", "arrive_drop", "test_wait", "try_wait"});
  if (operation > arrive_drop) return test(d, where);
  if (operation >= arrive_only) return arrive(d, where, operation == arrive_drop);
  return d.make([operation, address = d.address(0, where),
                 amount = operation != inval ? d.in(1, b32_type) : operand{}](warp& by) {
    for (const u32 lane : each_lane{by.mask}) {
      const shared_place place = place_of(by, lane, address);
      if (operation == inval) {
        invalidate_mbarrier(by, lane, place);
      } else if (const i64 count = by.get(amount, lane); operation == init) {
        initialise_mbarrier(by, lane, place, count);
      } else {
        count_on_mbarrier(by, lane, mbarrier_at(by, lane, place), 0, operation == expect_tx ? count : -count);
      }
    }
  });
}

}  // namespace sim
