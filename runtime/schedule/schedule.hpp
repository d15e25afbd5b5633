// How a product's tiles meet the device, once the choices are made.
#pragma once

#include <mathdx/abi/operation_plan.hpp>

#include "choices.hpp"

namespace mathdx::detail {

struct problem_size {
  long long m = 0, n = 0, k = 0;
  long long batches = 1;
  long long groups = 0;     // that share the m rows, each with a B of its own; zero if there are none
  ab<bool> is_broadcast{};  // one matrix serves every batch

  bool operator==(const problem_size&) const = default;
};

// A tile here is that of a whole cluster. A unit of work is a tile over all of k, or one part of a tile that is split.
struct schedule {
  mn<int> cluster{1, 1};
  mn<long long> tiles{};     // in one batch
  long long tile_count = 0;  // in all batches
  int steps = 0;             // along k
  int workers = 0;           // clusters that run at once; zero if none fits
  int splits = 1;
  long long split_tiles = 0;  // they come last

  int cluster_blocks() const { return cluster.m * cluster.n; }
  long long whole_tiles() const { return tile_count - split_tiles; }
  long long units() const { return whole_tiles() + split_tiles * splits; }
  int blocks() const { return static_cast<int>(clamped<long long>(units(), 1, workers)) * cluster_blocks(); }

  // These need a worker.
  long long partial_wave_tiles() const { return tile_count % workers; }
  long long whole_waves() const { return ceil_div(whole_tiles(), workers); }
  long long split_waves() const { return ceil_div(split_tiles * splits, workers); }
  // Of the busiest block, in those waves.
  long long split_steps() const { return split_waves() * ceil_div(steps, splits); }
};

// Of one batch. With groups it is an upper bound.
mn<long long> count_tiles(const operation_plan& op, const problem_size& size, mn<int> cluster);

// The device runs `resident_blocks` at once, in the clusters that were chosen.
schedule make_schedule(const operation_plan& op, const problem_size& size, const pipeline_choices& choices,
                       int resident_blocks);

// Of A, and of all B, in a stage.
ab<number> stage_input_bytes(const operation_plan& op);

// The rows of tiles that are finished together, to share the L2 cache.
int raster_rows(const operation_plan& op, const schedule& work, const pipeline_choices& choices);

}  // namespace mathdx::detail
