// Catches uses of a WGMMA's accumulators before the wait for it.
#pragma once

#include "machine/warp.hpp"

namespace sim {

// Marks registers as written by the warp's open group.
void mark_accumulators(warp& by, operands registers);
// Checks the instruction that the warp is about to execute.
void check_accumulators(warp& by);

}  // namespace sim
