// The checks of an access to global memory, for races and for bytes that nothing wrote.
#pragma once

#include "machine/block.hpp"

namespace sim {

// Each follows the locate_global of its address. `record` is an asynchronous copy's, from global_races::open.

// A bit for each byte that nothing wrote.
inline u32 unwritten_at(const warp& by, u64 address, u32 size) {
  const allocation& home = by.last_allocation;
  if (home.written == nullptr || !by.home->grid->settings.check_uninitialized) return 0;
  return home.written->missing(address - home.address, size);
}

inline bool checks_races_at(const warp& by) {
  return by.last_allocation.kind != allocation::constant && by.home->grid->settings.check_races;
}

// Returns unwritten_at, for the reader to follow, unless no byte was written: that is reported.
u32 note_global_read(warp& by, u32 lane, u64 address, u32 size, access_kind kind);
void note_global_write(const warp& by, u32 lane, u64 address, u32 size, access_kind kind, bool same_value);

// Returns unwritten_at. What a copy brings is reported only when it is read from shared memory.
u32 note_copy_from_global(const warp& by, u32 lane, u32 record, u64 address, u32 size);
void note_copy_to_global(const warp& by, u32 lane, u32 record, u64 address, u32 size, bool same_value);

}  // namespace sim
