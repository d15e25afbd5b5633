// Loads and stores.
#include "isa/instructions.hpp"
#include "isa/transfer.hpp"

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

// Padding may be loaded with its neighbours, and a copy in shared memory may be read ahead of a guard.
void mark_unwritten(warp& by, operands results, u32 element_bytes, lane_mask lanes, const per_lane<u32>& unwritten) {
  const u32 element = low_bits(element_bytes);
  for (const u32 lane : each_lane{lanes}) {
    const bool whole = unwritten[lane] == low_bits(results.size() * element_bytes);
    for (u32 index = 0; index < results.size(); ++index) {
      if ((unwritten[lane] >> (index * element_bytes) & element) != element) continue;
      by.undefined.add(by, results[index], lane_bit(lane),
                       whole ? undefined_value::unwritten : undefined_value::padding);
    }
  }
}

template <class Element>
action load(decoder& d, const transfer& how, operands results) {
  return d.make([how, results](warp& by) {
    lane_values values;
    per_lane<u32> unwritten;
    if (how.order.strong) by.known.join(by.home->group->fenced);
    const access_kind kind = !how.order.strong && by.code->origins[by.pc - 1].guesses ? access_kind::guess : how.kind();
    const lane_mask incomplete = load_lanes(by, how.address, how.size(), kind, values, unwritten);
    if (by.undefined.any()) by.undefined.follow_load(by, how.address, results, sizeof(Element));
    mark_unwritten(by, results, sizeof(Element), incomplete, unwritten);
    const auto element = [&](u32 lane, u32 index) {
      return reinterpret_cast<const Element*>(values[lane].data())[index];
    };
    if (how.order.strong) by.note_poll(how.address.of(by, first_lane(by.mask)), element(first_lane(by.mask), 0));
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
    if (by.undefined.any()) by.undefined.follow_store(by, how.address, sources, sizeof(Element));
    if (how.order.releases) by.release(how.order.scope);
    store_lanes(by, how.address, how.size(), how.kind(), values);
  });
}

}  // namespace

transfer take_transfer(decoder& d, u32 address_index) {
  transfer result{};
  ignore_cache_hints(d);
  result.order = d.take_ordering();
  result.count = 1U << (1 + d.take_any({"v2", "v4", "v8"}));
  result.as = d.take_type();
  result.address = d.address(address_index, d.take_space());
  decoder::require(result.size() != 0 && result.size() <= widest_access);
  return result;
}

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
  if (d.take("async")) return decode_async_store(d);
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

}  // namespace sim
