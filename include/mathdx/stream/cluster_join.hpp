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
  static constexpr bool is_possible = Op::plan.can_join_in_cluster();

  // `warp` is the caller's in its consumer, which has `half` of a stacked tile. Narrows `at` to this block's share, and
  // returns whether there is one.
  template <class... Accs>
  static MATHDX_DEVICE bool join(const stages<Op>& memory, const work_order& work, const cluster_place& cluster,
                                 int part, unsigned half, int warp, tile_origin& at, Accs&... acc) {
    const unsigned has_room = memory.cluster_barriers();
    const unsigned has_landed = has_room + (1 + half) * mbarrier_bytes;
    const int shared_warps = work.joined_warps;
    const int down = as_multiplied<layout>(at.inside.rows, at.inside.cols).down;
    const int first = part * shared_warps * warp_rows;
    const int own_down = clamped(down - first, 0, shared_warps * warp_rows);
    const int own_warps = ceil_div(own_down, warp_rows);
    const unsigned lane = lane_of_thread();

    if (static_cast<int>(lane) < work.splits)
      ptx::mbarrier_arrive_in_block(has_room, lane * cluster.size + cluster.rank);
    wait_for_phase(has_room, 0);

    const unsigned all_parts = work.splits * shared_warps * work.part_bytes;
    char* const lanes_own = memory.first_stage() + (half * all_parts + lane * max_vector_bytes);
    const int owner = static_cast<int>(static_cast<unsigned>(warp) / shared_warps);
    char* const to = lanes_own + ((part - owner) * shared_warps + warp) * work.part_bytes;
    // The way between blocks is slow, also from one to itself.
    if (owner == part) {
      sums::template for_each_vector<1>(
          work,
          [&](int i, const sum* values) MATHDX_LAMBDA { store_aligned(to + i * row_bytes, sums::packed(values)); },
          acc...);
    } else if (warp * warp_rows < down) {
      const auto send = [&](int nth, const sum* values) MATHDX_LAMBDA {
        const auto words = same_bits<int4>(sums::packed(values));
        const int four[] = {words.x, words.y, words.z, words.w};
        ptx::send_to_block(shared_address(to) + nth * row_bytes, four, has_landed, owner * cluster.size + cluster.rank);
      };
      sums::template for_each_vector<1>(work, send, acc...);
    }
    if (own_warps == 0) return false;
    __syncwarp();
    if (ptx::elect_one())
      ptx::mbarrier_arrive_expecting(has_landed,
                                     warp < own_warps ? (work.splits - 1) * static_cast<int>(work.part_bytes) : 0);

    (acc.clear(), ...);
    wait_for_phase(has_landed, 0);
#pragma nounroll
    for (int nth = warp < own_warps ? 0 : work.splits; nth < work.splits; ++nth) {
      const char* from = sums::part_at(lanes_own, nth * shared_warps + warp, work.part_bytes);
      sums::template for_each_vector<1>(
          work, [&](int i, sum* values) MATHDX_LAMBDA { sums::add(from + i * row_bytes, values); }, acc...);
    }
    (layout::tiles.is_transposed ? at.col : at.row) += first;
    (layout::tiles.is_transposed ? at.inside.cols : at.inside.rows) = own_down;
    return true;
  }
};

}  // namespace mathdx::detail
