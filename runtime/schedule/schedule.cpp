#include "schedule.hpp"

#include <cmath>

namespace mathdx::detail {

mn<long long> count_tiles(const operation_plan& op, const problem_size& size, mn<int> cluster) {
  // Only the device knows the groups' sizes. Each may end in a tile that is not full.
  return {lesser(ceil_div(size.m, op.tile.m * cluster.m) + size.groups, size.m),
          ceil_div(size.n, op.tile.n * cluster.n)};
}

schedule make_schedule(const operation_plan& op, const problem_size& size, const pipeline_choices& choices,
                       int resident_blocks) {
  schedule work{.cluster = choices.cluster, .tiles = count_tiles(op, size, choices.cluster)};
  work.tile_count = work.tiles.m * work.tiles.n * size.batches;
  work.steps = static_cast<int>(ceil_div(size.k, op.stage.k));
  work.workers = resident_blocks / work.cluster_blocks();
  work.splits = clamped(work.steps, 1, choices.splits);
  if (work.splits > 1 && work.workers > 0)
    work.split_tiles = choices.splits_every_tile ? work.tile_count : work.partial_wave_tiles();
  return work;
}

ab<number> stage_input_bytes(const operation_plan& op) {
  return {op.inputs[0].layout.bytes(), op.b_operands() * op.inputs[1].layout.bytes()};
}

int raster_rows(const operation_plan& op, const schedule& work, const pipeline_choices& choices) {
  if (choices.raster_rows > 0) return static_cast<int>(clamped<long long>(work.tiles.m, 1, choices.raster_rows));
  // The tiles in flight form a square, which has the fewest rows of A and columns of B for its area.
  const ab<number> bytes = stage_input_bytes(op);
  const double aspect = static_cast<double>(work.cluster.n * bytes.b) / static_cast<double>(work.cluster.m * bytes.a);
  const long long wanted = greater(1LL, std::llround(std::sqrt(work.workers * aspect)));
  const long long passes = greater(1LL, (work.tiles.m + wanted / 2) / wanted);
  return static_cast<int>(greater(1LL, ceil_div(work.tiles.m, passes)));
}

}  // namespace mathdx::detail
