// Joins the parts of a tile whose k was split among the blocks of one cluster, through their shared memory.
#pragma once

#include <mathdx/stream/partial_sums.hpp>
#include <mathdx/stream/stages.hpp>
#include <mathdx/stream/work.hpp>

namespace mathdx::detail {

// A warp holds 16 rows of the tile. Each block adds up those of a few warps, in the order of k, and takes them for a
// shorter tile. The values land in its stages, which are free because it has no other tile.
template <class Op>
class cluster_join {
  using sums = partial_sums<Op>;
  using layout = typename sums::layout;
  using sum = typename sums::sum;
  static constexpr int warp_rows = 16;
  static constexpr unsigned row_bytes = warp_threads * max_vector_bytes;

 public:
  static constexpr bool is_possible = layout::tiles.piece_ends != 0 && Op::plan.split_k == 0;

  // `warp` is the caller's in its consumer. Narrows `at` to this block's share, and returns whether there is one.
  template <class... Accs>
  static MATHDX_DEVICE bool join(const stages<Op>& memory, const work_order& work, const cluster_place& cluster,
                                 int part, int warp, tile_origin& at, Accs&... acc) {
    const unsigned has_room = memory.cluster_barriers();
    const unsigned has_landed = has_room + mbarrier_bytes;
    const int shared_warps = work.joined_warps;
    const int down = as_multiplied<layout>(at.inside.rows, at.inside.cols).down;
    const int first = part * shared_warps * warp_rows;
    const int own_down = clamped(down - first, 0, shared_warps * warp_rows);
    const int own_warps = ceil_div(own_down, warp_rows);
    const unsigned lane = lane_of_thread();

    if (warp == 0 && lane == 0)
      ptx::mbarrier_arrive_expecting(has_landed, work.splits * own_warps * static_cast<int>(work.part_bytes));
    __syncwarp();
    if (static_cast<int>(lane) < work.splits) ptx::mbarrier_arrive_in_block(has_room, lane * cluster.size + cluster.rank);
    wait_for_phase(has_room, 0);

    char* const lanes_own = memory.first_stage() + lane * max_vector_bytes;
    if (warp * warp_rows < down) {
      const unsigned owner = static_cast<unsigned>(warp) / shared_warps;
      const unsigned to = shared_address(lanes_own) + ((part - owner) * shared_warps + warp) * work.part_bytes;
      const auto send = [&](int nth, const sum* values) MATHDX_LAMBDA {
        const auto words = same_bits<int4>(sums::packed(values));
        const int four[] = {words.x, words.y, words.z, words.w};
        ptx::send_to_block(to + nth * row_bytes, four, has_landed, owner * cluster.size + cluster.rank);
      };
      sums::template for_each_vector<1>(work, send, acc...);
    }
    if (own_warps == 0) return false;

    (acc.clear(), ...);
    wait_for_phase(has_landed, 0);
    const char* from = lanes_own + warp * work.part_bytes;
#pragma nounroll
    for (int nth = warp < own_warps ? 0 : work.splits; nth < work.splits; ++nth, from += shared_warps * work.part_bytes) {
      sums::template for_each_vector<1>(
          work, [&](int i, sum* values) MATHDX_LAMBDA { sums::add(from + i * row_bytes, values); }, acc...);
    }
    (layout::tiles.is_transposed ? at.col : at.row) += first;
    (layout::tiles.is_transposed ? at.inside.cols : at.inside.rows) = own_down;
    return true;
  }
};

}  // namespace mathdx::detail
