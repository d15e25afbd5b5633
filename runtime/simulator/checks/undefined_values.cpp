// The rules by which an undefined value spreads. Where they cannot be exact, they take a value to be defined.
#include "checks/undefined_values.hpp"

#include "checks/report.hpp"
#include "machine/access.hpp"

namespace sim {
namespace {

void report_use(const warp& by, undefined_value value) {
  if (value.lanes == 0) return;
  const std::string source = describe_instruction(*by.code, value.pc);
  if (value.cause == undefined_value::absent_lane) {
    fail(by, first_lane(value.lanes), "absent-lane",
         "use of a value that was shuffled from a lane that does not exist, has exited or is not in the mask",
         "shuffled at " + source);
  }
  fail(by, first_lane(value.lanes), "uninitialized", "use of a value from global memory that nothing has written",
       "loaded at " + source);
}

undefined_value either(undefined_value a, undefined_value b) {
  if (a.lanes == 0) return b;
  a.lanes |= b.lanes;
  return a;
}

// The lanes in which an input of `and` or `or` decides the result alone.
lane_mask deciding_lanes(const warp& by, operand input, origin::flow_type flow) {
  if (input.bytes == 1) return flow == origin::ands ? ~by.predicate(input) : by.predicate(input);
  lane_mask zeros = 0;
  for (const u32 lane : each_lane{by.mask}) zeros |= by.get(input, lane) == 0 ? lane_bit(lane) : 0;
  return flow == origin::ands ? zeros : 0;
}

}  // namespace

origin::flow_type flow_of(std::string_view opcode) {
  const auto is_one_of = [name = opcode.substr(0, opcode.find('.'))](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
  };
  if (is_one_of({"selp", "shfl", "st"})) return origin::own;
  if (is_one_of({"and", "or"})) return is_one_of({"and"}) ? origin::ands : origin::ors;
  if (is_one_of({"mov", "prmt", "cvt", "bfi", "slct"})) return origin::packs;
  if (is_one_of({"mma", "wmma", "wgmma", "movmatrix", "stmatrix", "match"}) || opcode.find(".ballot") != opcode.npos)
    return origin::absorbs;
  return is_one_of({"ld", "ldu", "ldmatrix", "atom", "red", "cp", "tensormap", "bra", "brx", "call", "ret", "exit",
                    "trap", "bar", "barrier", "mbarrier", "vote", "redux"})
             ? origin::uses
             : origin::spreads;
}

void undefined_values::clear() {
  if (any_) *this = {};
}

undefined_value undefined_values::of(operand place, lane_mask lanes) const {
  const auto found = place && !place.constant ? registers_.find(place.offset) : registers_.end();
  if (found == registers_.end()) return {};
  return {found->second.lanes & lanes, found->second.pc, found->second.cause};
}

void undefined_values::set(operand place, lane_mask lanes, undefined_value value) {
  value = either(value, of(place, ~lanes));
  if (value.lanes == 0) {
    registers_.erase(place.offset);
  } else {
    registers_[place.offset] = value;
  }
}

void undefined_values::add(const warp& by, operand place, lane_mask lanes, undefined_value::cause_type cause) {
  if (lanes == 0 || !by.home->grid->settings.check_uninitialized) return;
  any_ = true;
  set(place, lanes, {lanes, by.pc - 1, cause});
}

void undefined_values::follow(const warp& by, operand guard) {
  const origin& from = by.code->origins[by.pc - 1];
  const undefined_value unsure = of(guard, by.active);
  if (from.flow == origin::uses || from.flow == origin::own) report_use(by, unsure);
  if (from.flow == origin::own) return;
  undefined_value result;
  lane_mask defined = 0;
  for (const operand each : from.reads.subspan(guard && !guard.constant ? 1 : 0)) {
    const undefined_value input = of(each, by.mask);
    result = either(result, input);
    if (from.flow == origin::packs) defined |= ~input.lanes;
    if (from.flow == origin::ands || from.flow == origin::ors)
      defined |= deciding_lanes(by, each, from.flow) & ~input.lanes;
  }
  if (from.flow == origin::uses) report_use(by, result);
  result.lanes &= from.flow == origin::absorbs ? 0 : ~defined;
  if (result.cause == undefined_value::padding && from.flow != origin::packs) result.cause = undefined_value::unwritten;
  for (const operand each : from.writes) set(each, by.mask, either(result, unsure));
}

void undefined_values::follow_select(const warp& by, operand result, operand a, operand b, operand choice) {
  const lane_mask first = by.predicate(choice);
  set(result, by.mask, either(of(choice, by.mask), either(of(a, by.mask & first), of(b, by.mask & ~first))));
}

void undefined_values::follow_shuffle(const warp& by, operand result, operand value, const per_lane<u32>& sources) {
  const undefined_value given = of(value, by.mask);
  undefined_value taken{0, given.pc, given.cause};
  for (const u32 lane : each_lane{by.mask}) taken.lanes |= (given.lanes >> sources[lane] & 1) << lane;
  set(result, by.mask, taken);
}

void undefined_values::follow_load(const warp& by, const address_operand& address, operands results,
                                   u32 element_bytes) {
  for (const u32 lane : each_lane{stack_.empty() ? 0 : by.mask}) {
    const auto [where, start] = address.resolve(by, lane);
    for (u32 index = 0; where == ptx::space::local && index < results.size(); ++index) {
      const auto found = stack_.find(by.stack(lane) + start + (index * element_bytes));
      if (found != stack_.end()) set(results[index], lane_bit(lane), found->second);
    }
  }
}

void undefined_values::follow_store(const warp& by, const address_operand& address, operands sources,
                                    u32 element_bytes) {
  report_use(by, of(address.base, by.mask));
  for (u32 index = 0; index < sources.size(); ++index) {
    const undefined_value stored = of(sources[index], by.mask);
    for (const u32 lane : each_lane{stack_.empty() ? stored.lanes : by.mask}) {
      const undefined_value own{stored.lanes & lane_bit(lane), stored.pc, stored.cause};
      if (const auto [where, start] = address.resolve(by, lane); where == ptx::space::local) {
        const u8* slot = by.stack(lane) + start + (index * element_bytes);
        stack_.erase(stack_.lower_bound(slot), stack_.lower_bound(slot + element_bytes));
        if (own.lanes != 0) stack_[slot] = own;
      } else if (own.cause != undefined_value::padding) {
        report_use(by, own);
      }
    }
  }
}

void undefined_values::follow_copy(const u8* to, const u8* from, u32 bytes) {
  if (stack_.empty()) return;
  const std::vector<std::pair<const u8*, undefined_value>> copied(stack_.lower_bound(from),
                                                                  stack_.lower_bound(from + bytes));
  stack_.erase(stack_.lower_bound(to), stack_.lower_bound(to + bytes));
  for (const auto& [slot, value] : copied) stack_[to + (slot - from)] = value;
}

}  // namespace sim
