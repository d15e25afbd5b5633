// cp.async. A copy is carried out when its thread waits for it.
#include "isa/instructions.hpp"
#include "machine/global_access.hpp"
#include "machine/mbarrier.hpp"

namespace sim {
namespace {

void land_copies(warp& by, u32 lane, u32 groups_left_pending) {
  thread_state& thread = by.threads[lane];
  access landed = by.stamp(lane, access_kind::async_copy);
  auto copy = thread.copies.begin();
  for (; copy != thread.copies.end() && copy->group + groups_left_pending < thread.copy_groups; ++copy) {
    u8* target = by.home->shared.data() + copy->address;
    std::memset(target, 0, copy->bytes);
    if (copy->source_bytes != 0) std::memcpy(target, copy->source, copy->source_bytes);
    landed.pc = copy->pc;
    landed.source = copy->unwritten == low_bits(copy->source_bytes) ? copy_source::unwritten : copy_source::padding;
    by.home->shadow.land(landed, copy->address, copy->bytes, copy->unwritten);
    by.home->grid->races.close(copy->record, landed.agent, landed.time);
  }
  thread.copies.erase(thread.copies.begin(), copy);
}

void land_all_copies(warp& by, u32 lane) {
  ++by.threads[lane].copy_groups;
  land_copies(by, lane, 0);
}

// CUTLASS skips the rows beyond a matrix's edge, and multiplies whatever is there for results that it never stores.
void skip_copies(const warp& by, lane_mask lanes, const address_operand& to, u32 bytes) {
  for (const u32 lane : each_lane{lanes}) {
    const auto [where, address] = to.resolve(by, lane);
    if (where == ptx::space::shared && address % bytes == 0 && address < by.home->shared.size())
      by.home->shadow.skip(address, bytes);
  }
}

action start_copy(decoder& d) {
  d.take_one({"ca", "cg"});
  const bool has_policy = d.take("L2::cache_hint");
  d.ignore({"L2::64B", "L2::128B", "L2::256B"});
  const address_operand to = d.address(0, d.take_space());
  const address_operand from = d.address(1, d.take_space());
  const u8 bytes = d.immediate(2);
  decoder::require(bytes == 4 || bytes == 8 || bytes == 16);
  operand limit;  // how many bytes to read, or whether to read none
  if (d.argument_count() > (has_policy ? 4 : 3) && !d.argument(3).terms.empty()) {
    const ptx::term& given = d.argument(3).terms[0];
    limit =
        d.in(3, given.kind == ptx::term::reg && d.body().register_bytes[given.value] == 1 ? predicate_type : b32_type);
  }
  return d.make([=, guard = d.take_guard()](warp& by) {
    if (guard) {
      skip_copies(by, by.mask & ~by.predicate(guard), to, bytes);
      by.mask &= by.predicate(guard);
      if (by.mask == 0) return;
    }
    global_races& races = by.home->grid->races;
    const u32 record = races.open(by, access_kind::async_copy);
    lane_mask reading = 0;
    for (const u32 lane : each_lane{by.mask}) {
      u32 source_bytes = bytes;
      if (limit) source_bytes = limit.bytes == 1 ? (~by.predicate(limit) >> lane & 1) * bytes : by.get(limit, lane);
      if (source_bytes > bytes)
        fail(by, lane, "out-of-bounds", format("a copy of %u bytes reads %u", bytes, source_bytes));
      const u8* source =
          source_bytes != 0 ? locate_global(by, lane, from.of(by, lane), source_bytes, bytes, false) : nullptr;
      if (source != nullptr) reading |= lane_bit(lane);
      const u16 unwritten =
          source != nullptr ? note_copy_from_global(by, lane, record, from.of(by, lane), source_bytes) : 0;
      if (lane != first_lane(by.mask)) races.share(record);
      const u32 address = locate_shared(by, lane, to, bytes, bytes).address;
      access started = by.stamp(lane, access_kind::async_copy);
      started.time = access::in_flight;
      by.home->shadow.write(by, started, address, bytes);
      by.threads[lane].copies.push_back({source, address, started.pc, by.threads[lane].copy_groups, record, unwritten,
                                         bytes, static_cast<u8>(source_bytes)});
    }
    count_for_stats(by, by.mask, to, bytes);
    count_for_stats(by, reading, from, bytes);
  });
}

action arrive_after_copies(decoder& d) {
  d.ignore({"arrive", "b64"});
  return d.make([counts = d.take("noinc"), address = d.address(0, d.take_space())](warp& by) {
    for (const u32 lane : each_lane{by.mask}) {
      mbarrier& barrier = mbarrier_at(by, lane, locate_shared(by, lane, address, sizeof(u64), sizeof(u64)));
      land_all_copies(by, lane);
      barrier.arriving.join(by.known);
      if (counts) count_on_mbarrier(by, lane, barrier, 1, 0);
    }
    by.tick();
  });
}

}  // namespace

action decode_async_copy(decoder& d) {
  decoder::require(d.take("async"));
  if (d.take("bulk")) return decode_bulk_copy(d, d.take("reduce"));
  if (d.take("mbarrier")) return arrive_after_copies(d);
  if (d.take("commit_group")) {
    return d.make([](warp& by) {
      for (const u32 lane : each_lane{by.mask}) ++by.threads[lane].copy_groups;
    });
  }
  if (d.take("wait_all")) {
    return d.make([](warp& by) {
      for (const u32 lane : each_lane{by.mask}) land_all_copies(by, lane);
    });
  }
  if (!d.take("wait_group")) return start_copy(d);
  return d.make([pending = static_cast<u32>(d.immediate(0))](warp& by) {
    for (const u32 lane : each_lane{by.mask}) land_copies(by, lane, pending);
  });
}

}  // namespace sim
