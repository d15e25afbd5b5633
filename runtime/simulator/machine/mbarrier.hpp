// Operations on mbarrier objects, which are kept beside the shared memory that they occupy.
#pragma once

#include "machine/access.hpp"

namespace sim {

void initialise_mbarrier(warp& by, u32 lane, shared_place place, u32 arrivals);
void invalidate_mbarrier(warp& by, u32 lane, shared_place place);
// Reports an address that holds no mbarrier.
mbarrier& mbarrier_at(const warp& by, u32 lane, shared_place place);
// Changes the arrivals and bytes that the phase waits for, and completes it if none are left.
void count_on_mbarrier(const warp& by, u32 lane, mbarrier& barrier, i64 arrivals, i64 bytes);
// Bulk loads land only when a thread waits for them, which is as late as a GPU could be.
void land_bulk_loads(const warp& by, u32 lane, block& owner, mbarrier& barrier);

}  // namespace sim
