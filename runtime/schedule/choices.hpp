// What may differ between two launches of one kernel on one problem.
#pragma once

#include <mathdx/core/values.hpp>

namespace mathdx::detail {

// Which tiles a split of k cuts, and where their parts meet.
enum class split_kind : std::uint8_t {
  last_wave,   // those of the last, partial wave, in a workspace
  every_tile,  // in a workspace
  in_cluster,  // every tile, in the shared memory of one cluster
  stream_k,    // as last_wave, but the last part is short, and for the blocks that would be idle
};

inline constexpr int most_cluster_blocks = 8;

struct pipeline_choices {
  int form = 0;
  mn<int> cluster{1, 1};  // the blocks that share loads
  int splits = 1;
  split_kind splitting = split_kind::last_wave;
  int raster_rows = 0;  // zero leaves it to the schedule
  ab<bool> repacks{};   // even an input that could stream

  int launched_cluster() const { return cluster.m * cluster.n * (splitting == split_kind::in_cluster ? splits : 1); }
  bool operator==(const pipeline_choices&) const = default;
};

}  // namespace mathdx::detail
