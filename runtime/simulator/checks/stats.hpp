// Counts bank conflicts and global-memory sectors by source line, for --stats.
#pragma once

#include "machine/warp.hpp"

namespace sim {

// Each lane of `lanes` accesses `size` bytes at its address.
void count_shared_access(const warp& by, lane_mask lanes, const per_lane<u64>& addresses, u32 size);
void count_global_access(const warp& by, lane_mask lanes, const per_lane<u64>& addresses, u32 size);
// Prints the counts so far, and forgets them.
void print_stats();

}  // namespace sim
