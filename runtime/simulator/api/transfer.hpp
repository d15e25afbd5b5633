// Copies and fills, checked when they are submitted and again when they run.
#pragma once

#include "api/stream.hpp"

namespace sim {

struct pitched {
  const void* start;
  u64 pitch;
};

work prepare_copy(pitched to, pitched from, u64 width, u64 height);
// Repeats the low `value_bytes` of `value`.
work prepare_fill(pitched to, u32 value, u32 value_bytes, u64 width, u64 height);

}  // namespace sim
