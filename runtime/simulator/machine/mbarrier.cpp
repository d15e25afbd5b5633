// The phases of an mbarrier, and the completion of bulk loads.
#include "machine/mbarrier.hpp"

#include "checks/report.hpp"
#include "support/floats.hpp"

namespace sim {
namespace {

constexpr i64 largest_count = (1 << 20) - 1;

void round_to_tf32(u8* bytes) {
  for (u32& word : std::span(reinterpret_cast<u32*>(bytes), piece_bytes / sizeof(u32))) {
    word = narrow(widen(word, f32_format), tf32_format) << tf32_padding;
  }
}

}  // namespace

void initialise_mbarrier(warp& by, u32 lane, shared_place place, u32 arrivals) {
  if (arrivals == 0 || arrivals > largest_count)
    fail(by, lane, "mbarrier", format("an mbarrier cannot count %u arrivals", arrivals));
  block& owner = *place.owner;
  mbarrier& barrier = owner.mbarriers[place.address];
  const bool unchanged =
      barrier.expected == arrivals && barrier.pending == arrivals && barrier.bytes == 0 && barrier.phase == 0;
  owner.shadow.write(by, by.stamp(lane, access_kind::mbarrier), place.address, sizeof(u64), unchanged);
  if (!barrier.loads.empty())
    fail(by, lane, "missing-wait", "an mbarrier is initialised again while a copy counts on it");
  barrier = {};
  barrier.pending = barrier.expected = arrivals;
  barrier.agent =
      (owner.rank * agents::per_block) + agents::bulk_loads + (owner.mbarriers_made++ % agents::bulk_load_count);
  barrier.arriving.reset(owner.group->blocks.size());
  barrier.completed = barrier.arriving;
}

void invalidate_mbarrier(warp& by, u32 lane, shared_place place) {
  if (!mbarrier_at(by, lane, place).loads.empty())
    fail(by, lane, "missing-wait", "an mbarrier is invalidated while a copy counts on it");
  place.owner->mbarriers.erase(place.address);
}

mbarrier& mbarrier_at(const warp& by, u32 lane, shared_place place) {
  const auto found = place.owner->mbarriers.find(place.address);
  if (found == place.owner->mbarriers.end()) {
    fail(
        by, lane, "mbarrier",
        format("no mbarrier is initialised at %#x in block %s", place.address, to_text(place.owner->position).c_str()));
  }
  place.owner->shadow.use_mbarrier(by, by.stamp(lane, access_kind::mbarrier), place.address);
  return found->second;
}

void count_on_mbarrier(const warp& by, u32 lane, mbarrier& barrier, i64 arrivals, i64 bytes) {
  barrier.pending -= arrivals;
  barrier.bytes += bytes;
  ++by.home->grid->progress;
  if (barrier.pending < 0)
    fail(by, lane, "mbarrier",
         format("more than the %u expected arrivals in one phase of an mbarrier", barrier.expected));
  if (std::abs(barrier.bytes) > largest_count)
    fail(by, lane, "mbarrier", format("an mbarrier cannot count %ld bytes", barrier.bytes));
  if (barrier.pending != 0 || barrier.bytes != 0) return;
  barrier.completed = barrier.arriving;
  barrier.pending = barrier.expected;
  ++barrier.phase;
}

void land_bulk_loads(const warp& by, u32 lane, block& owner, mbarrier& barrier) {
  const u64 phase = barrier.phase;
  auto load = barrier.loads.begin();
  for (; load != barrier.loads.end() && barrier.phase == phase; ++load) {
    access landed = load->issued;
    landed.agent = barrier.agent;
    landed.time = ++owner.bulk_loads_landed;
    by.home->grid->races.close(load->record, landed.agent, landed.time);
    for (const bulk_piece& piece : load->pieces) {
      u8* target = owner.shared.data() + piece.address;
      std::memset(target, 0, piece_bytes);
      if (piece.global_bytes != 0) std::memcpy(target, piece.global, piece.global_bytes);
      if (load->rounds_to_tf32) round_to_tf32(target);
      owner.shadow.land(landed, piece.address, piece_bytes, piece.unwritten);
    }
    barrier.arriving.advance(landed.agent, landed.time);
    count_on_mbarrier(by, lane, barrier, 0, -static_cast<i64>(load->pieces.size() * piece_bytes));
  }
  barrier.loads.erase(barrier.loads.begin(), load);
}

}  // namespace sim
