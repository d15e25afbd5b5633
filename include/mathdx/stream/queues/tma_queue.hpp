// A queue whose source is loaded by TMA, which one warp starts once every warp has popped the stage.
#pragma once

#include <mathdx/stream/queues/thread_queue.hpp>

namespace mathdx::detail {

// The blocks of a cluster each load a share of a tile for all, so they must push the same tiles. Each tells the next
// which it pushed, and that one compares when the stage comes round again, so no load waits for it.
class push_mail {
 public:
  MATHDX_DEVICE explicit push_mail(char* boxes) : boxes_(reinterpret_cast<int4*>(boxes)) {}

  // By one thread. Its bytes arrive on the next block's `full`.
  MATHDX_DEVICE void send(ring_cursor place, wanted_tile wanted, unsigned full, unsigned next_block) const {
    const int words[] = {wanted.first.row, wanted.first.col, wanted.batch,
                         wanted.inside.rows << 16 ^ wanted.inside.cols};
    *box(place) = {words[0], words[1], words[2], words[3]};
    ptx::send_to_block(shared_address(box(place) + 1), words, full, next_block);
  }
  MATHDX_DEVICE void compare(ring_cursor place) const {
    const int* const words = reinterpret_cast<const int*>(box(place)) + lane_of_thread() % 4;
    if (words[0] != words[4]) ptx::trap_cluster_disagrees();
  }

 private:
  MATHDX_DEVICE int4* box(ring_cursor place) const { return boxes_ + 2 * (2 * place.stage + place.parity); }

  int4* boxes_;
};

template <class Slot>
class tma_filled : public signalling_queue<Slot, 1> {
  using threads = typename Slot::threads;
  using signalling_queue<Slot, 1>::cluster;

 public:
  using state = source_state;

  MATHDX_DEVICE explicit tma_filled(const source_state& source) : source_(source) {
    // nvcc crashes if asked about a kernel parameter's first byte.
    const char* const inside = reinterpret_cast<const char*>(&source) + 1;
    if (__isLocal(inside) || __isShared(inside)) ptx::trap_pipeline_copied();
  }
  MATHDX_DEVICE ~tma_filled() {
    if (leads_) this->drain([&](ring_cursor last) MATHDX_LAMBDA { check_mail(last); });
  }

 protected:
  using stage = typename signalling_queue<Slot, 1>::stage;

  template <class Range>
  MATHDX_DEVICE void fill(wanted_tile wanted, tile_edge edge) {
    const ring_cursor place = this->take_next(edge);
    if (!leads_) return;
    if (fences_) [[unlikely]] {
      publish_global_writes();
    }
    this->barriers().wait_until_empty(place);
    check_mail({place.stage, place.parity ^ 1});
    const unsigned full = this->barriers().full(place.stage);
    // A tensor map ends only where the matrix does along its contiguous direction, and a box starts on 16 bytes.
    const int along = extents{wanted.first.row, wanted.first.col}.along(order);
    const bool by_tma = !cuts_along<Range, order> || (wanted.inside.along(order) == stage::layout_type::along &&
                                                      along % (max_vector_bytes / value_bytes) == 0);
    if constexpr (cuts_along<Range, order>) {
      if (!by_tma) [[unlikely]] {
        copy_chunks(source_, this->stage_at(place), wanted, copiers<warp_threads>{thread_in_block() % warp_threads});
        arrive_after_copies(full);
      }
    }
    if (ptx::elect_one()) {
      ptx::mbarrier_arrive_expecting(full, (by_tma ? bytes : 0) + (cluster > 1 ? max_vector_bytes : 0));
      if (by_tma) load<cuts_across<Range, order>>(this->stage_at(place), wanted, full);
      if constexpr (cluster > 1) mail().send(place, wanted, full, (ptx::cluster_rank() + 1) % cluster);
    }
    __syncwarp();
  }

  const source_state& source_;

 private:
  static constexpr swizzle shape = stage::layout_type::form.panels;
  static constexpr arrangement order = shape.order;
  static constexpr int bytes = static_cast<int>(shape.bytes());
  static constexpr int value_bytes = shape.value_bytes;

  // Without a producer it is the last warp, which is also last to take its turn.
  static MATHDX_DEVICE bool is_leader() {
    constexpr unsigned warps = threads::threads / warp_threads;
    constexpr unsigned of_producer = Slot::plan.warp % (warpgroup_threads / warp_threads);
    const unsigned own = from_first_lane(threads::rank_or_beyond() / warp_threads);
    return tma_filled::has_producer ? tma_filled::is_producer() && own == warps + of_producer : own == warps - 1;
  }

  template <bool Ranged>
  MATHDX_DEVICE void load(const stage& to, wanted_tile wanted, unsigned full) const {
    constexpr int share = shape.outer_count() / cluster;
    constexpr int box_outer = share / boxes_in(shape);
    const tma_source from{Ranged ? &source_.ranged_map : &source_.input.map,
                          (wanted.batch & source_.reading.batch_mask) + source_.skipped_batches,
                          cluster > 1 ? static_cast<int>(ptx::cluster_rank()) * share : 0, box_outer,
                          cluster > 1 ? (1 << cluster) - 1 : 0};
    if constexpr (Ranged) {
      load_range_by_tma(from, to, wanted.first, wanted.inside.across(order), full);
    } else {
      load_by_tma(from, to, wanted.first, full);
    }
  }

  MATHDX_DEVICE push_mail mail() const { return push_mail(this->control() + queue_barrier_bytes(tma_filled::depth)); }
  MATHDX_DEVICE void check_mail(ring_cursor last) {
    if constexpr (cluster > 1) {
      if (unused_stages_ == 0) mail().compare(last);
      unused_stages_ = greater(unused_stages_ - 1, 0);
    }
  }

  bool leads_ = is_leader();
  bool fences_ = source_.may_be_written;  // read once: a load in `push` costs attention 5 to 10%
  int unused_stages_ = tma_filled::depth;
};

}  // namespace mathdx::detail
