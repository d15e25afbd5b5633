// Loads, stores, atomics and fences.
#include <cmath>

#include "isa/instructions.hpp"

namespace sim {
namespace {

void ignore_cache_hints(decoder& d) {
  d.ignore({"nc",
            "ca",
            "cg",
            "cs",
            "lu",
            "cv",
            "wb",
            "wt",
            "L1::evict_normal",
            "L1::evict_unchanged",
            "L1::evict_first",
            "L1::evict_last",
            "L1::no_allocate",
            "L2::evict_normal",
            "L2::evict_first",
            "L2::evict_last",
            "L2::cache_hint",
            "L2::64B",
            "L2::128B",
            "L2::256B"});
}

struct transfer {
  type as;
  address_operand address;
  access_kind kind;
  bool releases;
  u32 count;

  u32 size() const { return count * as.bytes(); }
};

transfer take_transfer(decoder& d, u32 address_index) {
  transfer result{};
  ignore_cache_hints(d);
  result.kind = d.take_ordering(result.releases) ? access_kind::strong : access_kind::plain;
  result.count = 1U << (1 + d.take_any({"v2", "v4", "v8"}));
  result.as = d.take_type();
  result.address = d.address(address_index, d.take_space());
  decoder::require(result.size() != 0 && result.size() <= widest_access);
  return result;
}

u64 bits_at(const u8* bytes, u32 size) {
  u64 value = 0;
  std::memcpy(&value, bytes, size);
  return value;
}

template <class Element>
action load(decoder& d, const transfer& how, operands results) {
  return d.make([how, results](warp& by) {
    lane_values values;
    if (how.kind == access_kind::strong) by.known.join(by.home->group->fenced);
    load_lanes(by, how.address, how.size(), how.kind, values);
    const auto element = [&](u32 lane, u32 index) {
      return reinterpret_cast<const Element*>(values[lane].data())[index];
    };
    if (how.kind == access_kind::strong)
      by.note_poll(how.address.of(by, first_lane(by.mask)), element(first_lane(by.mask), 0));
    for (u32 index = 0; index < how.count; ++index) {
      const operand result = results[index];
      for (const u32 lane : each_lane{by.mask}) by.set(result, lane, element(lane, index));
    }
  });
}

template <class Element>
action store(decoder& d, const transfer& how, operands sources) {
  return d.make([how, sources](warp& by) {
    lane_values values;
    for (u32 index = 0; index < how.count; ++index) {
      const operand source = sources[index];
      for (u32 lane = 0; lane < warp_size; ++lane)
        reinterpret_cast<Element*>(values[lane].data())[index] = by.get(source, lane);
    }
    if (how.releases) by.publish(by.home->group->fenced);
    store_lanes(by, how.address, how.size(), how.kind, values);
  });
}

enum atomic_operation : u8 { op_add, op_min, op_max, op_and, op_or, op_xor, op_exch, op_cas, op_inc, op_dec };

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

u64 update(atomic_operation operation, type as, u64 old, u64 value, u64 replacement) {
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

}  // namespace

action decode_load(decoder& d) {
  const transfer how = take_transfer(d, 1);
  const operands results = d.outs(0, how.as, true);
  decoder::require(results.size() == how.count);
  switch (how.as.bytes()) {
    case 1: return how.as.is_signed() ? load<i8>(d, how, results) : load<u8>(d, how, results);
    case 2: return how.as.is_signed() ? load<i16>(d, how, results) : load<u16>(d, how, results);
    case 4: return how.as.is_signed() ? load<i32>(d, how, results) : load<u32>(d, how, results);
    default: return load<u64>(d, how, results);
  }
}

action decode_store(decoder& d) {
  const transfer how = take_transfer(d, 0);
  const operands sources = d.ins(1, how.as, true);
  decoder::require(sources.size() == how.count);
  // Unoptimised code keeps accumulators in local memory, and ptxas then waits for each WGMMA by itself.
  if (how.address.where == ptx::space::local ||
      (how.address.where == ptx::space::generic && d.function().frame_bytes != 0)) {
    d.set_role(origin::forwards);
  }
  switch (how.as.bytes()) {
    case 1: return store<u8>(d, how, sources);
    case 2: return store<u16>(d, how, sources);
    case 4: return store<u32>(d, how, sources);
    default: return store<u64>(d, how, sources);
  }
}

action decode_atomic(decoder& d) {
  const u32 first = d.name() == "atom" ? 1 : 0;
  const auto operation =
      static_cast<atomic_operation>(d.take_one({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"}));
  d.ignore({"noftz"});
  const transfer how = take_transfer(d, first);
  const operands results = first == 1 ? d.outs(0, how.as) : operands{};
  const operands values = d.ins(first + 1, how.as);
  decoder::require(values.size() == how.count && results.size() == first * how.count);
  return d.make([=, replacement = operation == op_cas ? d.in(first + 2, how.as) : values[0]](warp& by) {
    if (how.releases) by.publish(by.home->group->fenced);
    by.known.join(by.home->group->fenced);
    count_for_stats(by, by.mask, how.address, how.size());
    const u64 progress = by.home->grid->progress;
    const u32 bytes = how.as.bytes();
    u64 address = 0;
    u64 old = 0;
    for (const u32 lane : each_lane{by.mask}) {
      address = how.address.of(by, lane);
      for (u32 index = 0; index < how.count; ++index) {
        const u64 at = address + (index * bytes);
        old = bits_at(read_at(by, lane, how.address.where, at, bytes, access_kind::strong), bytes);
        const u64 updated = update(operation, how.as, old, by.get(values[index], lane), by.get(replacement, lane));
        write_at(by, lane, how.address.where, at, bytes, access_kind::strong, reinterpret_cast<const u8*>(&updated));
        if (!results.empty()) by.set(results[index], lane, old);
      }
    }
    if (by.home->grid->progress == progress) by.note_poll(address, old);
  });
}

action decode_fence(decoder& d) {
  d.ignore({"sc", "acq_rel", "acquire", "release", "cta", "cluster", "gpu", "gl", "sys", "mbarrier_init",
            "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  if (!d.take("proxy")) return d.make([](warp& by) { by.publish(by.home->group->fenced); });
  if (d.take_one({"async", "alias", "tensormap::generic", "async::generic"}) != 0 ||
      d.take_space() == ptx::space::global) {
    return do_nothing(d);
  }
  return d.make([](warp& by) {
    by.known.pass_proxy_fence();
    by.tick();
  });
}

}  // namespace sim
