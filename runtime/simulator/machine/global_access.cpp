// Hands each kind of access to the checks that apply to it.
#include "machine/global_access.hpp"

namespace sim {

u32 note_global_read(warp& by, u32 lane, u64 address, u32 size, access_kind kind) {
  launch& grid = *by.home->grid;
  if (checks_races_at(by)) {
    if (kind == access_kind::strong) grid.races.acquire(by, address, size);
    grid.races.read(by, lane, grid.races.record_of(by, kind), address, size);
  }
  const u32 unwritten = unwritten_at(by, address, size);
  if (unwritten != low_bits(size)) return unwritten;
  if (kind == access_kind::strong) {
    grid.unwritten.note_poll(by, lane, address);
  } else {
    grid.unwritten.note(by, lane, address);
  }
  return 0;
}

void note_global_write(const warp& by, u32 lane, u64 address, u32 size, access_kind kind, bool same_value) {
  global_races& races = by.home->grid->races;
  note_copy_to_global(by, lane, races.record_of(by, kind), address, size, same_value);
  if (is_strong(kind)) races.release(by, address, size);
}

u32 note_copy_from_global(const warp& by, u32 lane, u32 record, u64 address, u32 size) {
  if (checks_races_at(by)) by.home->grid->races.read(by, lane, record, address, size);
  return unwritten_at(by, address, size);
}

void note_copy_to_global(const warp& by, u32 lane, u32 record, u64 address, u32 size, bool same_value) {
  if (checks_races_at(by)) by.home->grid->races.write(by, lane, record, address, size, same_value);
  const allocation& home = by.last_allocation;
  if (home.written != nullptr) home.written->set(address - home.address, size, true);
}

}  // namespace sim
