// Finds the loads that a cluster's blocks can share when the user chooses their tiles.
#pragma once

#include <mathdx/stream/work.hpp>

namespace mathdx::detail {

// Before each step, every producer tells all of the cluster what it will load into which stage, now that the stage is
// free. Those that want the same tile in the same stage share it. So any order of tiles is right, and neighbours are
// fast. No block can be two messages ahead of another, so two mailboxes for each are enough. One warp makes the calls.
class cluster_mail {
 public:
  MATHDX_DEVICE cluster_mail(int4* boxes, unsigned barriers, const cluster_place& cluster, unsigned height)
      : boxes_(boxes), barriers_(barriers), cluster_(cluster), height_(height) {}

  // Equal `tiles` are the same ones of A, or of B.
  MATHDX_DEVICE ab<bool> agree(ab<int> tiles, int step, unsigned stage) {
    const auto when = static_cast<int>(static_cast<unsigned>(step) * max_pipeline_depth + stage);
    const int4 other = exchange({tiles.a, tiles.b, 0, when});
    const bool in_step = other.z != finished && other.w == when;
    return {all_of(true, in_step && other.x == tiles.a), all_of(false, in_step && other.y == tiles.b)};
  }

  // A block that has no more to load answers until none has.
  MATHDX_DEVICE void wait_for_others() {
    while (__any_sync(all_lanes, exchange({finished, finished, finished, finished}).z != finished)) {
    }
  }

 private:
  static constexpr int finished = -1;
  static constexpr unsigned most_blocks = 4;

  // Lane i gets the message of rank i, or of some rank if there is none such.
  MATHDX_DEVICE int4 exchange(int4 own) {
    const unsigned lane = lane_of_thread();
    const unsigned barrier = barriers_ + round_.stage * mbarrier_bytes;
    const int4* const boxes = boxes_ + round_.stage * most_blocks;
    const int words[] = {own.x, own.y, own.z, own.w};
    if (lane == 0) ptx::mbarrier_arrive_expecting(barrier, static_cast<int>(cluster_.size * sizeof(int4)));
    __syncwarp();
    if (lane < cluster_.size) ptx::send_to_block(shared_address(boxes + cluster_.rank), words, barrier, lane);
    wait_for_phase(barrier, round_.parity);
    round_.advance(2);
    return boxes[lane & (cluster_.size - 1)];
  }

  MATHDX_DEVICE bool all_of(bool sharers_of_a, bool condition) const {
    const unsigned wanted = cluster_.sharers(sharers_of_a, height_);
    return (__ballot_sync(all_lanes, condition) & wanted) == wanted;
  }

  int4* boxes_;
  unsigned barriers_;
  cluster_place cluster_;
  unsigned height_;
  ring_cursor round_;
};

}  // namespace mathdx::detail
