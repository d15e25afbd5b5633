// Where the parts of a result meet, be they of a pipeline's split k or of a kernel's own joins.
#pragma once

#include <mathdx/core/key.hpp>
#include <mathdx/core/values.hpp>

namespace mathdx::detail {

struct partial_memory {
  char* results = nullptr;
  // Each is `launch_tag` plus a record of the parts that have arrived, or anything before the first does.
  unsigned long long* arrivals = nullptr;
  unsigned long long launch_tag = 0;
  // In a graph, a word for each slot of memory that grids take in turns. The two pointers above are the first slot's,
  // and its arrivals are zeros between launches.
  unsigned long long* leases = nullptr;
  unsigned long long slot_bytes = 0;
};

// A grid that waits for a slot fills multiprocessors, so some holder must need no more. Blocks start in the order of
// their grids within each of the six priorities of streams, so at most five holders can be kept from starting.
inline constexpr unsigned lease_slots = 6;

inline constexpr unsigned launch_tag_step = 1 << 16;

// Each part of each result has `part_bytes` and a word of arrivals, unless there is only one part.
struct join_state {
  number results = 0, most_parts = 1;
  int part_bytes = 0;
  bool is_prepared = false;
  partial_memory memory{};
};

}  // namespace mathdx::detail
