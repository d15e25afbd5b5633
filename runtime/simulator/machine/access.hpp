// Turns addresses into bytes, with the checks that every access gets.
#pragma once

#include "machine/block.hpp"

namespace sim {

struct address_operand {
  operand base;
  ptx::space where = ptx::space::generic;
  u64 offset = 0;

  u64 of(const warp& by, u32 lane) const {
    const u64 address = by.get(base, lane) + offset;
    return base.bytes == 8 ? address : static_cast<u32>(address);
  }
  // The space that a lane's address lies in, and the address within it.
  std::pair<ptx::space, u64> resolve(const warp& by, u32 lane) const;
};

// A shared address names another block of the cluster by its rank plus one in these bits, and its own by zero.
constexpr u32 rank_shift = 24;

struct shared_place {
  block* owner;
  u32 address;
  u8* bytes() const { return owner->shared.data() + address; }
};

// Each reports an access that is out of bounds or not a multiple of `alignment`.
shared_place locate_shared(const warp& by, u32 lane, u64 address, u32 size, u32 alignment);
// For instructions that take a shared address, or a generic one that must be shared.
shared_place locate_shared(const warp& by, u32 lane, const address_operand& address, u32 size, u32 alignment);
u8* locate_global(warp& by, u32 lane, u64 address, u64 size, u32 alignment, bool writes);
// Reports a size that is not of whole pieces.
u32 bulk_size(const warp& by, u32 lane, operand size);

// An access of a power of two bytes in any space, with the checks for races.
const u8* read_at(warp& by, u32 lane, ptx::space where, u64 address, u32 size, access_kind kind);
void write_at(warp& by, u32 lane, ptx::space where, u64 address, u32 size, access_kind kind, const u8* value);

constexpr u32 widest_access = 32;
using lane_values = per_lane<std::array<u8, widest_access>>;

// The same for all executing lanes.
// A load returns the lanes that got some unwritten bytes of global memory, and gives a bit for each such byte.
lane_mask load_lanes(warp& by, const address_operand& address, u32 size, access_kind kind, lane_values& values,
                     per_lane<u32>& unwritten);
void store_lanes(warp& by, const address_operand& address, u32 size, access_kind kind, const lane_values& values);
void count_for_stats(const warp& by, lane_mask lanes, const address_operand& address, u32 size);

}  // namespace sim
