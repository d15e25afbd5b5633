// Hands each unit of work from the warp that finds it to those that load and compute.
#pragma once

#include <mathdx/stream/work.hpp>

namespace mathdx::detail {

struct placed_item {
  work_item item;
  tile_origin at;
};

inline constexpr int queued_items = 4;

class work_queue {
 public:
  MATHDX_DEVICE work_queue(int4* slots, ring_barriers<queued_items> barriers) : slots_(slots), barriers_(barriers) {}

  // By one warp. Unless the item `exists`, it is the end.
  MATHDX_DEVICE void push(bool exists, const placed_item& next) {
    barriers_.wait_until_empty(cursor_);
    if (ptx::elect_one()) {
      slots_[2 * cursor_.stage] = {exists ? next.item.steps : -1, next.item.split_tile, next.item.part, next.at.batch};
      const int inside = greater(next.at.inside.rows, 0) << 16 | greater(next.at.inside.cols, 0);
      slots_[2 * cursor_.stage + 1] = {next.at.row, next.at.col, inside, next.item.first_step};
      ptx::mbarrier_arrive(barriers_.full(cursor_.stage));
    }
    __syncwarp();
    cursor_.advance(queued_items);
  }

  // By every warp that computes or streams. Returns false at the end.
  MATHDX_DEVICE bool pop(placed_item& next) {
    barriers_.wait_until_full(cursor_);
    const int own = reinterpret_cast<const int*>(slots_ + 2 * cursor_.stage)[lane_of_thread() % 8];
    // The shuffles tell ptxas that the lanes agree.
    const auto word = [&](int nth) MATHDX_LAMBDA { return __shfl_sync(all_lanes, own, nth); };
    const int inside = word(6);
    next = {{.first_step = word(7), .steps = word(0), .split_tile = word(1), .part = word(2)},
            {word(4), word(5), word(3), {inside >> 16, inside & 0xffff}}};
    __syncwarp();
    if (ptx::elect_one()) ptx::mbarrier_arrive(barriers_.empty(cursor_.stage));
    cursor_.advance(queued_items);
    return next.item.steps >= 0;
  }

 private:
  int4* slots_;
  ring_barriers<queued_items> barriers_;
  ring_cursor cursor_;
};

}  // namespace mathdx::detail
