// A model of an algorithm's time, which ranks algorithms without running them.
#pragma once

#include "method.hpp"

namespace mathdx::detail::gemm {

// How the tiles meet the device.
struct occupancy {
  mn<long long> tiles;  // of clusters, in one batch
  long long count = 0;  // in all batches
  int workers = 0;      // clusters that run at once; zero if none fits
};

occupancy occupancy_of(const algorithm& chosen);
double estimate_seconds(const algorithm& chosen);

}  // namespace mathdx::detail::gemm
