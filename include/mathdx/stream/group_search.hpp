// Finds the group that a tile belongs to. Only the device can read the groups' sizes.
#pragma once

#include <mathdx/abi/work_order.hpp>
#include <mathdx/kernel/group.hpp>

namespace mathdx::detail {

// The rows of a group, or of the whole matrix.
struct row_range {
  int begin = 0, end = 0;
};

MATHDX_DEVICE row_range rows_of_group(const work_order& work, unsigned group) {
  return {work.row_offsets[group], work.row_offsets[group + 1]};
}

constexpr bool is_within(const work_order& work, row_range rows) {
  return rows.begin >= 0 && rows.end >= rows.begin && rows.end <= work.size.m;
}

// A batch or a group, and the number of its first tile.
struct batch_start {
  unsigned batch = 0, tile = 0;
};

// Tiles here are those of a cluster. `Lanes` call together and take a group each: a whole warp, or else one thread.
template <int Lanes>
class group_search {
 public:
  MATHDX_DEVICE group_search(const work_order& work, int tile_m) : work_(work), tile_m_(tile_m) {}

  MATHDX_DEVICE unsigned tiles_down(row_range rows) const {
    return (ceil_div(static_cast<unsigned>(rows.end - rows.begin), tile_m_) + work_.cluster.m - 1) >>
           work_.cluster.m / 2;
  }

  // Of all groups, whose offsets it checks. On the way it moves `near` to a group shortly before that of `wanted`.
  MATHDX_DEVICE unsigned count_tiles(unsigned wanted, batch_start& near) const {
    // Their loads are in flight together.
    constexpr int rounds = Lanes == 1 ? 1 : 4;
    unsigned tiles = 0;
    bool ordered = true;
#pragma nounroll
    for (unsigned first = 0; first < static_cast<unsigned>(work_.batches); first += rounds * Lanes) {
      if (tiles <= wanted) near = {first, tiles};
      unsigned own = 0;
      MATHDX_UNROLL
      for (int round = 0; round < rounds; ++round) {
        const row_range rows = own_rows(first + round * Lanes);
        ordered &= is_within(work_, rows);
        own += tiles_down(rows);
      }
      tiles += of_lane(sum_up_to_lane(own), Lanes - 1) * work_.tiles.n;
    }
    if (lanes_where(!ordered) != 0) ptx::trap_group_offsets();
    return tiles;
  }

  // Moves `at` forward to the tile's group, which must exist.
  MATHDX_DEVICE row_range find(unsigned tile, batch_start& at) const {
#pragma nounroll
    while (true) {
      const unsigned end = at.tile + sum_up_to_lane(tiles_down(own_rows(at.batch))) * work_.tiles.n;
      const int passed = __popc(lanes_where(end <= tile));
      if (passed > 0) at = {at.batch + passed, of_lane(end, passed - 1)};
      if (passed < Lanes) break;
    }
    // The shuffles tell ptxas that the lanes agree.
    at.batch = of_lane(at.batch, 0);
    const row_range rows = rows_of_group(work_, at.batch);
    return {static_cast<int>(of_lane(rows.begin, 0)), static_cast<int>(of_lane(rows.end, 0))};
  }

 private:
  // Pinned, or what follows from it would hold registers all through the K loop.
  static MATHDX_DEVICE unsigned own_lane() {
    unsigned thread = threadIdx.x;
    ptx::pin(thread);
    return thread % Lanes;
  }

  // Empty beyond the last group.
  MATHDX_DEVICE row_range own_rows(unsigned first) const {
    const unsigned group = first + own_lane();
    const unsigned groups = work_.batches;
    return {work_.row_offsets[lesser(group, groups)], work_.row_offsets[lesser(group + 1, groups)]};
  }

  static MATHDX_DEVICE unsigned sum_up_to_lane(unsigned value) {
#pragma nounroll
    for (unsigned distance = 1; distance < Lanes; distance *= 2) {
      const unsigned earlier = __shfl_up_sync(all_lanes, value, distance);
      if (own_lane() >= distance) value += earlier;
    }
    return value;
  }
  static MATHDX_DEVICE unsigned of_lane(unsigned value, int lane) {
    return Lanes == 1 ? value : __shfl_sync(all_lanes, value, lane);
  }
  static MATHDX_DEVICE unsigned lanes_where(bool condition) {
    return Lanes == 1 ? static_cast<unsigned>(condition) : __ballot_sync(all_lanes, condition);
  }

  const work_order& work_;
  int tile_m_;
};

}  // namespace mathdx::detail
