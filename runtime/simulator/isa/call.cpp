// Calls and returns. Arguments and results are copied between frames in local memory.
#include "isa/builtins.hpp"
#include "isa/instructions.hpp"

namespace sim {
namespace {

struct call_site {
  operand frame;
  slice result;
  std::span<const slice> arguments;
};

std::vector<slice> slices_of(const decoder& d, const ptx::argument& list) {
  std::vector<slice> slices;
  for (const ptx::term& each : list.terms) {
    decoder::require(each.kind == ptx::term::variable);
    slices.push_back(d.function().variables[each.value]);
  }
  return slices;
}

// Registers are per function, so a function that is already running has to put its own aside.
void save_registers(warp& by, u32 lane, const routine& callee) {
  for (const operand each : callee.registers) {
    by.threads[lane].saved_registers.push_back(each.bytes == 1 ? by.predicate(each) & lane_bit(lane)
                                                               : by.get(each, lane));
  }
}

void restore_registers(warp& by, u32 lane, const routine& callee) {
  std::vector<u64>& saved = by.threads[lane].saved_registers;
  auto next = saved.end() - static_cast<std::ptrdiff_t>(callee.registers.size());
  for (const operand each : callee.registers) {
    if (each.bytes == 1) {
      *by.data<lane_mask>(each) = (by.predicate(each) & ~lane_bit(lane)) | *next++;
    } else {
      by.set(each, lane, *next++);
    }
  }
  saved.resize(saved.size() - callee.registers.size());
}

void copy_in_stack(warp& by, u32 lane, u32 to, u32 from, u32 bytes) {
  std::memmove(by.stack(lane) + to, by.stack(lane) + from, bytes);
  by.undefined.follow_copy(by.stack(lane) + to, by.stack(lane) + from, bytes);
}

void enter(warp& by, u32 lane, const call_site& site, const routine& callee, u32 return_pc) {
  const ptx::function& header = *callee.header;
  if (header.parameters.size() != site.arguments.size() || header.results.empty() != (site.result.bytes == 0)) {
    fail(by, lane, "bad-call", "call of " + demangle(std::string(header.name)) + " with the wrong signature");
  }
  const u32 caller = by.get(site.frame, lane);
  const u32 frame = align_up(by.stack_top[lane], callee.frame_alignment);
  if (frame + callee.frame_bytes >= by.code->stack_bytes)
    fail(by, lane, "out-of-bounds", "the thread's stack overflows");
  for (u32 index = 0; index < site.arguments.size(); ++index) {
    const slice to = callee.variables[header.results.size() + index];
    const slice from = site.arguments[index];
    copy_in_stack(by, lane, frame + to.offset, caller + from.offset, std::min(to.bytes, from.bytes));
  }
  std::vector<call_frame>& calls = by.threads[lane].calls;
  const bool saves = by.code->reenters && std::ranges::find(calls, &callee, &call_frame::callee) != calls.end();
  if (saves) save_registers(by, lane, callee);
  calls.push_back({return_pc, by.stack_top[lane], caller + site.result.offset, saves, &callee});
  // Even an empty frame takes a byte, so that endless recursion overflows.
  by.stack_top[lane] = frame + std::max(callee.frame_bytes, 1U);
  by.set(callee.frame, lane, frame);
}

const routine* routine_of(const program& code, u64 address) {
  for (const routine& each : code.routines) {
    if (reinterpret_cast<u64>(each.header) == address && !each.header->is_kernel) return &each;
  }
  return nullptr;
}

// Sends each lane to its own target.
void scatter(warp& by, const per_lane<u32>& targets) {
  for (lane_mask rest = by.mask; rest != 0;) {
    const u32 target = targets[first_lane(rest)];
    lane_mask together = 0;
    for (const u32 lane : each_lane{rest}) together |= targets[lane] == target ? lane_bit(lane) : 0;
    by.jump(together, target);
    rest &= ~together;
  }
}

action call_builtin(decoder& d, const call_site& site, std::string_view name) {
  const builtin function = builtin_named(name);
  if (function == nullptr) {
    throw refusal{"the device function '" + demangle(std::string(name)) +
                  "' is neither in this file's PTX nor simulated"};
  }
  return d.make([site, function](warp& by) {
    for (const u32 lane : each_lane{by.mask}) {
      u8* frame = by.stack(lane) + by.get(site.frame, lane);
      std::array<u64, 4> values{};
      for (u32 index = 0; index < std::min(values.size(), site.arguments.size()); ++index) {
        std::memcpy(&values[index], frame + site.arguments[index].offset, std::min(site.arguments[index].bytes, 8U));
      }
      const u64 result = function(by, lane, values);
      std::memcpy(frame + site.result.offset, &result, std::min(site.result.bytes, 8U));
    }
  });
}

}  // namespace

action decode_call(decoder& d) {
  d.ignore({"uni"});
  call_site site{d.function().frame, {}, {}};
  const u32 index = d.argument(0).shape == ptx::argument::group ? 1 : 0;
  if (index == 1 && !d.argument(0).terms.empty()) site.result = slices_of(d, d.argument(0))[0];
  if (index + 1 < d.argument_count() && d.argument(index + 1).shape == ptx::argument::group) {
    site.arguments = d.keep(slices_of(d, d.argument(index + 1)));
  }
  if (!d.names_address(index)) {
    return d.make([site, pointer = d.in(index, b64_type)](warp& by) {
      per_lane<u32> targets{};
      for (const u32 lane : each_lane{by.mask}) {
        const routine* callee = routine_of(*by.code, by.get(pointer, lane));
        if (callee == nullptr)
          fail(by, lane, "bad-call", format("call of %#lx, which is no device function", by.get(pointer, lane)));
        enter(by, lane, site, *callee, by.pc);
        targets[lane] = callee->entry;
      }
      scatter(by, targets);
    });
  }
  const std::string_view name = d.argument(index).terms[0].text;
  const auto& functions = d.linked().source->functions;
  const auto found = functions.find(name);
  const routine* callee =
      found != functions.end() ? routine_of(d.linked(), reinterpret_cast<u64>(&found->second)) : nullptr;
  if (callee == nullptr) return call_builtin(d, site, name);
  return d.make([site, callee](warp& by) {
    for (const u32 lane : each_lane{by.mask}) enter(by, lane, site, *callee, by.pc);
    by.jump(by.mask, callee->entry);
  });
}

action decode_return(decoder& d) {
  d.ignore({"uni"});
  if (d.function().header->is_kernel) return d.make([](warp& by) { by.exit_lanes(); });
  return d.make([result = d.function().header->results.empty() ? slice{} : d.function().variables[0]](warp& by) {
    per_lane<u32> targets{};
    for (const u32 lane : each_lane{by.mask}) {
      const call_frame call = by.threads[lane].calls.back();
      by.threads[lane].calls.pop_back();
      copy_in_stack(by, lane, call.result_address, by.get(call.callee->frame, lane) + result.offset, result.bytes);
      if (call.saved_registers) restore_registers(by, lane, *call.callee);
      by.stack_top[lane] = call.caller_top;
      targets[lane] = call.return_pc;
    }
    scatter(by, targets);
  });
}

}  // namespace sim
