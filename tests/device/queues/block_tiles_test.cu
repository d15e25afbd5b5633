// block_tiles gives each tile to one block, whatever the grid.
#include <string>

#include <mathdx/mathdx.hpp>

#include "support/device_matrix.hpp"

namespace {

using namespace mathdx;

// Adds one to each tile's count, or more if the blocks of its cluster have no neighbours in one batch.
template <int Cluster>
[[mathdx::queue(room, {.size = {32, 8}, .precision = f16, .cluster = Cluster})]]
__global__ void count_tiles(int count, int batches, tile_work work, int width, int rank_mask, int* visits) {
  for (const auto [index, batch] : block_tiles(count, batches, work)) {
    const bool is_in_place = ((index ^ blockIdx.x) & rank_mask) == 0;
    if (room.thread_rank() == 0) atomicAdd(visits + (batch * width + index), is_in_place ? 1 : 100);
  }
}

template <int Cluster>
void check_cover(int blocks, int count, int batches) {
  const int unit = support::compute_capability() >= 90 ? Cluster : 1;
  const int width = detail::round_up(detail::greater(count, 0), unit);
  support::device_matrix visits({i32, detail::greater(batches, 0), width});
  const support::host_matrix zeros(visits.spec().rows, width);
  for (const tile_work work : {tile_work::equal, tile_work::rising, tile_work::falling}) {
    const support::trace what(std::to_string(batches) + " times " + std::to_string(count) + " tiles on " +
                              std::to_string(blocks) + " blocks, work " + std::to_string(static_cast<int>(work)));
    visits.fill(zeros);
    support::expect_ok(
        launch<count_tiles<Cluster>>({.grid = blocks}, count, batches, work, width, unit - 1, visits.data<int>()));
    visits.expect_matches(zeros.map([](support::number, support::position) { return 1; }));
  }
}

template <int Cluster>
void check_covers() {
  for (const int clusters : {1, 3, 7}) {
    for (const int count : {-1, 0, 1, 8 * Cluster, 9 * Cluster - 1, 37}) {
      for (const int batches : {0, 1, 5, 11}) check_cover<Cluster>(clusters * Cluster, count, batches);
    }
  }
  check_cover<Cluster>(172, 41, 50);
}

DEVICE_TEST(block_tiles, without_a_cluster) { check_covers<1>(); }
DEVICE_TEST(block_tiles, in_pairs) { check_covers<2>(); }
DEVICE_TEST(block_tiles, in_fours) { check_covers<4>(); }

}  // namespace
