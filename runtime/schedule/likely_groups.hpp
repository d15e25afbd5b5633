// What the host expects of groups, whose sizes only the device knows.
#pragma once

#include "schedule.hpp"

namespace mathdx::detail {

// A matrix without groups counts as one.
struct likely_groups {
  double occupied = 1;   // that have a row
  double tile_rows = 0;  // of all together
};

// `tile_m` is that of a cluster.
likely_groups guess_groups(const problem_size& size, long long tile_m);

}  // namespace mathdx::detail
