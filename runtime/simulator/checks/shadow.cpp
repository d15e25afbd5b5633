// The checks for races, missing waits, missing proxy fences and uninitialised reads in shared memory.
#include "checks/shadow.hpp"

#include <cstdlib>

#include "checks/report.hpp"
#include "machine/block.hpp"

namespace sim {
namespace {

bool ordered(const access& before, const warp& by, const access& now) {
  if (before.agent != by.agent) return before.time <= by.known[before.agent];
  const u32 time = by.known[by.agent];
  return before.time < time || (before.time == time && before.lane == now.lane);
}

bool conflicts(const access& before, const warp& by, const access& now) {
  return !ordered(before, by, now) && !(is_strong(before.kind) && is_strong(now.kind));
}

std::string earlier(const warp& by, const access& before, const char* verb) {
  const warp& other = by.home->group->warp_of(before.issuer);
  return format("%s by %s\n  at %s", verb, describe_thread(other, before.lane).c_str(),
                describe_instruction(*by.code, before.pc).c_str());
}

[[gnu::noinline]] void report_race(const warp& by, const access& now, bool writes, const access& before, bool wrote,
                                   u32 address) {
  if (!by.home->grid->settings.check_races) return;
  const char* tag = "race";
  const char* problem = "with no barrier since another thread's access";
  if (before.kind == access_kind::wgmma) {
    tag = "operand-in-flight";
    problem = "while a WGMMA may still be reading it";
  } else if (before.kind == access_kind::bulk_store) {
    tag = "operand-in-flight";
    problem = "while a bulk store may still be reading it";
  } else if (before.time == access::in_flight || before.kind == access_kind::bulk_load) {
    tag = "missing-wait";
    problem = "before waiting for the asynchronous copy that fills it";
  } else if (before.agent == by.agent) {
    problem = "with no __syncwarp() or barrier since another lane's access";
  }
  fail(by, now.lane, tag, format("%s of shared memory at %#x %s", writes ? "write" : "read", address, problem),
       earlier(by, before, wrote ? "written" : "read"));
}

void check_proxy(const warp& by, const access& now, const access& written, u32 address) {
  // Triton's kernels go from a completed cp.async straight to WGMMA.
  if (written.kind == access_kind::async_copy) return;
  if (written.kind == access_kind::bulk_load || written.time <= by.known[written.agent + agents::fenced_warps]) return;
  if (!by.home->grid->settings.check_races) return;
  fail(by, now.lane, "missing-proxy-fence",
       format("asynchronous read of shared memory at %#x with no fence.proxy.async since it was written", address),
       earlier(by, written, "written"));
}

// A GPU lets a bulk copy overtake reads that only an mbarrier orders before it.
void check_drained(const warp& by, const access& now, const access& read, u32 address) {
  if (read.kind > access_kind::matrix || read.time <= by.known[read.agent + agents::drained_warps]) return;
  if (!by.home->grid->settings.check_races) return;
  fail(by, now.lane, "missing-proxy-fence",
       format("asynchronous write of shared memory at %#x with no fence.proxy.async since it was read", address),
       earlier(by, read, "read"));
}

}  // namespace

void shadow_memory::reset(u32 bytes) {
  const u32 granules = (bytes / granule) + 1;
  if (granules > capacity_) {
    capacity_ = granules | 1;  // odd, to spread a granule's cells over the cache
    // Left uninitialised, so that only the cells in use take memory.
    cells_ = {static_cast<cell*>(std::aligned_alloc(alignof(cell), sizeof(cell) * granule * capacity_)), std::free};
    if (!cells_) throw std::bad_alloc();
  }
  std::fill_n(cells_.get(), granules, cell{});
  cell_bytes_.assign(granules, granule);
}

void shadow_memory::split(u32 address, u32 size) {
  u8& step = cell_bytes_[address / granule];
  const u32 start = address / granule * granule;
  for (u32 offset = size; offset < granule; offset += size) {
    if ((offset & (step - 1)) != 0) cell_at(start + offset) = cell_at(start + (offset & -u32{step}));
  }
  step = size;
}

template <class Visit>
[[gnu::always_inline]] inline void shadow_memory::for_cells(u32 address, u32 size, Visit visit) {
  if (size < cell_bytes_[address / granule]) split(address, size);
  for (const u32 end = address + size; address < end; address += cell_bytes_[address / granule]) {
    visit(cell_at(address), address);
  }
}

u32 shadow_memory::read(const warp& by, const access& now, u32 address, u32 size) {
  bool any_written = false;
  bool all_written = true;
  u32 unwritten = 0;
  const u32 slot = now.agent % readers;
  for_cells(address, size, [&](cell& each, u32 at) {
    any_written |= each.written.time != 0;
    all_written &= each.written.time != 0 || each.written.skipped;
    if (conflicts(each.written, by, now)) report_race(by, now, false, each.written, true, at);
    if (now.kind >= access_kind::bulk_store) check_proxy(by, now, each.written, at);
    if (each.written.source != copy_source::written) [[unlikely]] {
      unwritten |= low_bits(std::min<u32>(size, cell_bytes_[at / granule])) << (at - address);
      // Nothing follows these reads any further. Rows of padding give rows of the result that nobody stores.
      if (now.kind >= access_kind::matrix && each.written.source == copy_source::unwritten)
        by.home->grid->unwritten.note_copied(by, now.lane, at, each.written.pc);
    }
    access& last = each.reads[slot];
    const bool shared_by_lanes = last.time == now.time && last.agent == now.agent && last.lane != now.lane;
    last = now;
    if (shared_by_lanes) last.lane = access::several_lanes;
  });
  // A thread may copy a structure with its padding.
  const bool needs_all = now.kind == access_kind::matrix || now.kind == access_kind::wgmma;
  // Cooperative groups set and test single bits of their scratch, whatever the others hold.
  if (!(needs_all ? all_written : any_written) && address >= first_shared_address &&
      by.home->grid->settings.check_uninitialized) {
    fail(by, now.lane, "uninitialized", format("read of shared memory at %#x, which nothing has written", address),
         "if another thread is meant to write it first, a barrier or a wait is missing");
  }
  return unwritten;
}

void shadow_memory::write(const warp& by, const access& now, u32 address, u32 size, bool same_value) {
  for_cells(address, size, [&](cell& each, u32 at) {
    const bool repeats = same_value && each.written.time != 0 &&
                         (now.kind == access_kind::mbarrier ? each.written.kind == access_kind::mbarrier
                                                            : each.written.kind <= access_kind::matrix);
    if (!repeats && conflicts(each.written, by, now)) report_race(by, now, true, each.written, true, at);
    for (const access& last : each.reads) {
      if (conflicts(last, by, now)) report_race(by, now, true, last, false, at);
      if (now.kind == access_kind::bulk_load) check_drained(by, now, last, at);
    }
    each = {now, {}};
  });
  if (size >= granule) std::fill_n(&cell_bytes_[address / granule], size / granule, granule);
}

void shadow_memory::land(access now, u32 address, u32 size, u32 unwritten) {
  const copy_source source = now.source;
  const u32 step = unwritten == 0 || unwritten == low_bits(size) ? size : 1;
  for (u32 offset = 0; offset < size; offset += step) {
    now.source = (unwritten >> offset & 1) != 0 ? source : copy_source::written;
    for_cells(address + offset, step, [&](cell& each, u32) { each.written = now; });
  }
}

void shadow_memory::skip(u32 address, u32 size) {
  for_cells(address, size, [](cell& each, u32) { each.written.skipped = each.written.time == 0; });
}

void shadow_memory::use_mbarrier(const warp& by, const access& now, u32 address) {
  for_cells(address, sizeof(u64), [&](const cell& each, u32 at) {
    if (each.written.kind != access_kind::mbarrier) {
      fail(by, now.lane, "mbarrier", format("the mbarrier at %#x was overwritten", address),
           earlier(by, each.written, "written"));
    }
    if (each.written.agent != by.agent && !ordered(each.written, by, now))
      report_race(by, now, false, each.written, true, at);
  });
}

}  // namespace sim
