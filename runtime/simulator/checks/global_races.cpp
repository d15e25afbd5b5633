// The checks for races, missing waits and missing proxy fences in global memory.
#include "checks/global_races.hpp"

#include <ranges>

#include "checks/report.hpp"
#include "machine/block.hpp"

namespace sim {
namespace {

constexpr u32 flag_bytes = 4;

auto cells_of(const mark_plane& plane, u64 address, u32 size) {
  const u32 offset = address % history_page::bytes;
  const u32 first = offset >> plane.cell_bits;
  return std::views::iota(first, plane.latest.empty() ? first : ((offset + size - 1) >> plane.cell_bits) + 1);
}

auto words_of(u64 address, u32 size) {
  return std::views::iota(address / flag_bytes, ((address + size - 1) / flag_bytes) + 1);
}

std::array<access_mark, 2> marks_of(const mark_plane& plane, u32 cell) {
  return {plane.latest[cell], plane.other.empty() ? access_mark{} : plane.other[cell]};
}

access_mark& other_of(mark_plane& plane, u32 cell) {
  plane.other.resize(plane.latest.size());
  return plane.other[cell];
}

u32 known_time(const warp& by, u64 cluster, u32 agent) {
  return cluster == by.home->group->index ? by.known[agent] : by.known.grid.released.time_of(cluster, agent);
}

bool in_one_block(const global_access& a, const global_access& b) {
  return a.cluster == b.cluster && a.issuer / agents::per_block == b.issuer / agents::per_block;
}

global_access issued_by(const warp& by, access_kind kind) {
  const access now = by.stamp(0, kind);
  return {by.home->group->index, now.time, now.time, now.pc, now.agent, now.issuer, kind};
}

}  // namespace

struct global_races::attempt {
  const warp& by;
  access_mark mark;
  const global_access& made;
  u64 address;
  bool writes;
};

u32 global_races::record_of(const warp& by, access_kind kind) {
  u32& record = recent_records_[by.pc % recent_records_.size()];
  const global_access& last = history_[record];
  if (last.time != by.known[by.agent] || last.pc != by.pc - 1 || last.agent != by.agent ||
      last.cluster != by.home->group->index || last.kind != kind) {
    history_.drop(record);
    record = history_.add(issued_by(by, kind));
  }
  return record;
}

u32 global_races::open(const warp& by, access_kind kind) {
  global_access made = issued_by(by, kind);
  made.time = access::in_flight;
  return history_.add(made);
}

void global_races::share(u32 record) { history_.hold(record); }

void global_races::close(u32 record, u32 agent, u32 time) {
  global_access& copy = history_[record];
  if (copy.time == access::in_flight) {
    copy.agent = agent;
    copy.time = time;
  }
  history_.drop(record);
}

inline bool global_races::ordered(access_mark before, const attempt& now) {
  const global_access& made = history_[before.record];
  const u32 known = known_time(now.by, made.cluster, made.agent);
  if (made.time != known) return made.time < known;
  return made.cluster != now.made.cluster || made.agent != now.by.agent || before.lane == now.mark.lane;
}

inline bool global_races::conflicts(access_mark before, const attempt& now) {
  if (!before || ordered(before, now)) return false;
  const global_access& made = history_[before.record];
  if (!is_strong(made.kind) || !is_strong(now.made.kind)) return true;
  const auto& origins = now.by.code->origins;
  return (origins[made.pc].block_scope || origins[now.made.pc].block_scope) && !in_one_block(made, now.made);
}

// How likely an access is to race with a later one that does not race with `now`.
inline u32 global_races::distance(access_mark before, const attempt& now) {
  constexpr u32 plain = 4;
  if (!before) return 0;
  const global_access& made = history_[before.record];
  if (ordered(before, now)) return is_strong(now.made.kind) && !is_strong(made.kind) ? plain : 0;
  const u32 apart = made.cluster != now.made.cluster ? 3 : made.issuer != now.made.issuer ? 2 : 1;
  return is_strong(made.kind) ? apart : plain + apart;
}

// Forgetting an access can hide a race, but never invents one.
inline void global_races::remember(mark_plane& plane, u32 cell, const attempt& now) {
  const auto [latest, other] = marks_of(plane, cell);
  if (const u32 apart = distance(latest, now); apart != 0 && apart > distance(other, now))
    history_.assign(other_of(plane, cell), latest);
  history_.assign(plane.latest[cell], now.mark);
}

template <class Condition>
void global_races::forget(mark_plane& plane, u32 cell, Condition condition) {
  for (std::vector<access_mark>* marks : {&plane.latest, &plane.other}) {
    if (!marks->empty() && condition(history_[(*marks)[cell].record])) history_.assign((*marks)[cell], {});
  }
}

void global_races::read(const warp& by, u32 lane, u32 record, u64 address, u32 size) {
  const attempt now{by, {record, lane}, history_[record], address, false};
  history_page& page = history_.page_of(address);
  for (const u32 cell : cells_of(page.writes, address, size)) check_read(page.writes, cell, now);
  history_.fit(page.reads, size);
  for (const u32 cell : cells_of(page.reads, address, size)) remember(page.reads, cell, now);
}

void global_races::check_read(const mark_plane& writes, u32 cell, const attempt& now) {
  const auto [latest, other] = marks_of(writes, cell);
  if (!latest && !other) return;
  // Of several stores of one value, any may be the one that the reader relies on, even one that is forgotten.
  if (other.repeated && (now.by.home->group->repeated_a_store || ordered(other, now))) return;
  for (const access_mark each : {latest, other.repeated ? access_mark{} : other}) {
    if (!each) continue;
    const global_access& made = history_[each.record];
    const bool own = each.repeated && made.cluster == now.made.cluster && made.agent == now.by.agent;
    if (!own && conflicts(each, now)) report(each, true, now);
    if (now.made.kind == access_kind::bulk_load) check_proxy(each, now);
  }
}

void global_races::check_proxy(access_mark written, const attempt& now) {
  const global_access& made = history_[written.record];
  if (is_asynchronous(made.kind) || (is_strong(made.kind) && is_strong(now.made.kind))) return;
  if (made.time <= known_time(now.by, made.cluster, made.agent + agents::globally_fenced_warps) ||
      made.time <= now.by.known.grid.fenced.time_of(made.cluster, made.agent)) {
    return;
  }
  fail(now.by, now.mark.lane, "missing-proxy-fence",
       format("asynchronous read of global memory at %#lx with no fence.proxy.async for global memory since it was "
              "written",
              now.address),
       describe(written, true, now.by));
}

// Notes one more store of a cell's value. `other` keeps the first warp's.
bool global_races::repeats(mark_plane& writes, u32 cell, const attempt& now) {
  access_mark latest = writes.latest[cell];
  const global_access& made = history_[latest.record];
  const auto stores = [](access_kind kind) {
    return kind != access_kind::atomic && kind != access_kind::bulk_reduction;
  };
  if (!latest || !stores(made.kind) || !stores(now.made.kind) ||
      is_asynchronous(made.kind) != is_asynchronous(now.made.kind) ||
      (is_strong(made.kind) && is_strong(now.made.kind))) {
    return false;
  }
  access_mark mark = now.mark;
  mark.repeated = latest.repeated = true;
  if (made.cluster != now.made.cluster || made.issuer != now.made.issuer) {
    if (access_mark& first = other_of(writes, cell); !first.repeated) history_.assign(first, latest);
    now.by.home->group->repeated_a_store = true;
  }
  history_.assign(writes.latest[cell], mark);
  return true;
}

void global_races::write(const warp& by, u32 lane, u32 record, u64 address, u32 size, bool same_value) {
  const attempt now{by, {record, lane}, history_[record], address, true};
  auto& [reads, writes] = history_.page_of(address);
  history_.fit(writes, size);
  bool changes = false;
  for (const u32 cell : cells_of(writes, address, size)) {
    if (same_value && repeats(writes, cell, now)) continue;
    changes = true;
    for (const access_mark each : marks_of(writes, cell)) {
      if (conflicts(each, now)) report(each, true, now);
      if (each && now.made.kind == access_kind::bulk_reduction) check_proxy(each, now);
    }
    if (!writes.other.empty() && distance(writes.other[cell], now) == 0) history_.assign(writes.other[cell], {});
    writes.latest[cell].repeated = false;
    remember(writes, cell, now);
  }
  if (!changes) return;
  for (const u32 cell : cells_of(reads, address, size)) {
    for (const access_mark each : marks_of(reads, cell)) {
      if (conflicts(each, now)) report(each, false, now);
    }
    if (size >> reads.cell_bits == 0) continue;
    forget(reads, cell, [&](const global_access& read) { return is_strong(read.kind) || !is_strong(now.made.kind); });
  }
}

bool global_races::was_written(u64 address, u32 size) {
  const mark_plane& writes = history_.page_of(address).writes;
  return std::ranges::any_of(cells_of(writes, address, size), [&](u32 cell) { return !!writes.latest[cell]; });
}

void global_races::release(const warp& by, u64 address, u32 size) {
  if (by.known.grid == grid_knowledge{}) return;
  for (const u64 word : words_of(address, size)) {
    grid_knowledge& held = released_[word];
    // Neighbouring words mostly hold the same, and can share the result.
    if (held != last_release_.held || by.known.grid != last_release_.given) {
      last_release_ = {held, by.known.grid, held};
      last_release_.both.join(by.known.grid);
    }
    held = last_release_.both;
  }
}

void global_races::acquire(warp& by, u64 address, u32 size) {
  for (const u64 word : words_of(address, size)) {
    if (const auto found = released_.find(word); found != released_.end()) by.known.grid.join(found->second);
  }
  const auto& origins = by.code->origins;
  if (origins[by.pc - 1].block_scope) return;
  // A strong write that has been seen is over, with or without a fence: the last block may reset a counter.
  mark_plane& writes = history_.page_of(address).writes;
  for (const u32 cell : cells_of(writes, address, size)) {
    forget(writes, cell, [&](const global_access& write) {
      return is_strong(write.kind) && !is_asynchronous(write.kind) && !origins[write.pc].block_scope;
    });
  }
}

std::string global_races::describe(access_mark before, bool wrote, const warp& by) {
  const global_access& made = history_[before.record];
  const launch_shape& shape = by.home->grid->shape;
  const extent block = shape.block_position(made.cluster, made.issuer / agents::per_block);
  const extent thread = shape.block.position_of((made.issuer % agents::per_block * warp_size) + before.lane);
  return format("%s by block %s, thread %s\n  at %s", wrote ? "written" : "read", to_text(block).c_str(),
                to_text(thread).c_str(), describe_instruction(*by.code, made.pc).c_str());
}

void global_races::report(access_mark before, bool wrote, const attempt& now) {
  const global_access& made = history_[before.record];
  const bool is_copy = is_asynchronous(made.kind) || made.kind == access_kind::async_copy;
  const bool same_warp = made.cluster == now.made.cluster && made.issuer == now.made.issuer;
  const char* tag = "race";
  const char* problem = "with no barrier since another thread's access";
  if (is_strong(made.kind) && is_strong(now.made.kind)) {
    problem = "by two blocks, with an atomic whose scope is one block";
  } else if (is_copy && (!same_warp || wrote || made.time == access::in_flight) &&
             made.issued <= known_time(now.by, made.cluster, made.issuer)) {
    tag = "missing-wait";
    problem = wrote ? "before waiting for the bulk store that writes it (wait_group.read is not enough)"
                    : "before waiting for the asynchronous copy that reads it";
  } else if (same_warp) {
    problem = "with no __syncwarp() or barrier since another lane's access";
  } else if (!in_one_block(made, now.made)) {
    problem = "with no barrier, or fence and flag, since another block's access";
  }
  fail(now.by, now.mark.lane, tag,
       format("%s of global memory at %#lx %s", now.writes ? "write" : "read", now.address, problem),
       describe(before, wrote, now.by) + "\n  the address is " + describe_address(now.address));
}

}  // namespace sim
