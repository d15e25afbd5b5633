// Atomics and fences.
#include "isa/atomic.hpp"

#include <cmath>

#include "isa/instructions.hpp"
#include "isa/transfer.hpp"
#include "machine/global_access.hpp"

namespace sim {
namespace {

u64 update_floats(atomic_operation operation, type as, u64 old, u64 value) {
  u64 result = 0;
  for (u32 shift = 0; shift < as.bits * as.count; shift += as.bits) {
    const double a = widen(old >> shift, as.format);
    const double b = widen(value >> shift, as.format);
    result |= narrow(operation == op_add   ? a + b
                     : operation == op_min ? std::fmin(a, b)
                                           : std::fmax(a, b),
                     as.format)
              << shift;
  }
  return result;
}

// In global memory the write that follows stands for the read in the race check.
u64 read_for_update(warp& by, u32 lane, ptx::space where, u64 address, u32 size, atomic_operation operation,
                    bool observes) {
  if (where != ptx::space::global) return bits_at(read_at(by, lane, where, address, size, access_kind::atomic), size);
  const u8* bytes = locate_global(by, lane, address, size, size, true);
  launch& grid = *by.home->grid;
  if (observes && checks_races_at(by)) grid.races.acquire(by, address, size);
  if (unwritten_at(by, address, size) == low_bits(size)) {
    if (operation == op_cas) {
      grid.unwritten.note_swap(by, lane, address);
    } else if (operation != op_exch) {
      grid.unwritten.note(by, lane, address);
    }
  }
  return bits_at(bytes, size);
}

action proxy_fence(decoder& d, const ordering& order) {
  enum : u8 { async, async_from_generic, tensor_map, alias };
  const u32 proxy = d.take_one({"async", "async::generic", "tensormap::generic", "alias"});
  // No memory has two addresses here.
  if (proxy == alias) return do_nothing(d);
  if (proxy == tensor_map) {
    return order.acquires ? decode_tensor_map_acquire(d) : d.make([order](warp& by) { by.release(order.scope); });
  }
  return d.make([where = proxy == async ? d.take_space() : ptx::space::shared](warp& by) {
    if (where != ptx::space::global) by.known.pass_shared_proxy_fence();
    if (where != ptx::space::shared) by.known.pass_global_proxy_fence();
    by.tick();
  });
}

}  // namespace

atomic_operation take_atomic_operation(decoder& d) {
  d.ignore({"noftz"});
  return static_cast<atomic_operation>(
      d.take_one({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"}));
}

u64 atomic_result(atomic_operation operation, type as, u64 old, u64 value, u64 replacement) {
  if (as.is_float()) return update_floats(operation, as, old, value);
  value &= low_bits(as.bits);
  const bool below = as.is_signed() ? sign_extend(old, as.bits) < sign_extend(value, as.bits) : old < value;
  switch (operation) {
    case op_add: return old + value;
    case op_min: return below ? old : value;
    case op_max: return below ? value : old;
    case op_and: return old & value;
    case op_or: return old | value;
    case op_xor: return old ^ value;
    case op_exch: return value;
    case op_cas: return old == value ? replacement : old;
    case op_inc: return below ? old + 1 : 0;
    default: return old == 0 || old > value ? value : old - 1;
  }
}

action decode_atomic(decoder& d) {
  const u32 first = d.name() == "atom" ? 1 : 0;
  const atomic_operation operation = take_atomic_operation(d);
  const transfer how = take_transfer(d, first);
  const operands results = first == 1 ? d.outs(0, how.as) : operands{};
  const operands values = d.ins(first + 1, how.as);
  decoder::require(values.size() == how.count && results.size() == first * how.count);
  if (operation == op_cas) d.set_compared(values[0]);
  return d.make([=, replacement = operation == op_cas ? d.in(first + 2, how.as) : values[0]](warp& by) {
    if (how.order.releases) by.release(how.order.scope);
    count_for_stats(by, by.mask, how.address, how.size());
    const bool observes = !results.empty() && !by.code->origins[by.pc - 1].discards_result;
    if (observes) by.known.join(by.home->group->fenced);
    const u64 progress = by.home->grid->progress;
    const u32 bytes = how.as.bytes();
    u64 address = 0;
    u64 old = 0;
    for (const u32 lane : each_lane{by.mask}) {
      address = how.address.of(by, lane);
      const auto [where, start] = how.address.resolve(by, lane);
      for (u32 index = 0; index < how.count; ++index) {
        const u64 at = start + (index * bytes);
        old = read_for_update(by, lane, where, at, bytes, operation, observes);
        const u64 updated =
            atomic_result(operation, how.as, old, by.get(values[index], lane), by.get(replacement, lane));
        write_at(by, lane, where, at, bytes, access_kind::atomic, reinterpret_cast<const u8*>(&updated));
        if (!results.empty()) by.set(results[index], lane, old);
      }
    }
    if (by.home->grid->progress == progress) by.note_poll(address, old);
  });
}

action decode_fence(decoder& d) {
  d.ignore({"mbarrier_init", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const ordering order = d.take_ordering();
  if (d.take("proxy")) return proxy_fence(d, order);
  // Every strong read acquires already.
  if (order.acquires && !order.releases) return do_nothing(d);
  return d.make([order](warp& by) { by.release(order.scope); });
}

}  // namespace sim
