// A queue whose source is loaded by TMA, which one warp starts once every warp has popped the stage.
#pragma once

#include <mathdx/stream/queues/thread_queue.hpp>

namespace mathdx::detail {

// TMA cannot read a tensor map from a copy of a kernel's parameter.
template <class State>
MATHDX_DEVICE void require_in_parameters(const State& state) {
  // nvcc crashes if asked about a kernel parameter's first byte.
  const char* const inside = reinterpret_cast<const char*>(&state) + 1;
  if (__isLocal(inside) || __isShared(inside)) ptx::trap_pipeline_copied();
}

// Whether the caller's warp does. Without a producer it is the last, which is also last to take its turn.
template <class Slot>
MATHDX_DEVICE bool starts_tma() {
  using threads = typename Slot::threads;
  constexpr unsigned warps = threads::threads / warp_threads;
  constexpr unsigned of_producer = Slot::plan.warp;
  const unsigned own = from_first_lane(threads::rank_or_beyond() / warp_threads);
  return Slot::plan.has_producer ? !threads::member() && own == warps + of_producer : own == warps - 1;
}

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

  MATHDX_DEVICE explicit tma_filled(const source_state& source) : source_(source) { require_in_parameters(source); }
  MATHDX_DEVICE ~tma_filled() {
    if (leads_) this->drain([&](ring_cursor last) MATHDX_LAMBDA { check_mail(last); });
  }

 protected:
  using stage = typename signalling_queue<Slot, 1>::stage;

  template <class Range>
  MATHDX_DEVICE void fill(wanted_tile wanted, tile_edge edge) {
    const ring_cursor place = this->take_next(edge);
    if (!leads_) return;
    if (tma_filled::has_producer ? source_.may_be_written : fences_) [[unlikely]] {
      publish_global_writes();
    }
    this->barriers().wait_until_empty(place);
    check_mail({place.stage, place.parity ^ 1});
    const unsigned full = this->barriers().full(place.stage);
    const route way = route_of<Range>(wanted);
    if constexpr (!std::is_same_v<Range, whole_source_range>) {
      if (way == route::threads) [[unlikely]] {
        // Read here, so that nothing of this rare path holds a register elsewhere.
        copy_chunks(source_, this->stage_at(place), wanted, copiers<warp_threads>{ptx::fresh_lane()});
        arrive_after_copies(full);
      }
    }
    if (ptx::elect_one()) {
      ptx::mbarrier_arrive_expecting(full, (way != route::threads ? bytes : 0) + (cluster > 1 ? max_vector_bytes : 0));
      if (way != route::threads) load(way, this->stage_at(place), wanted, full);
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
  static constexpr int share = shape.outer_count() / cluster, box_outer = share / boxes_in(shape);

  enum class route : std::uint8_t { map, ranged_map, threads };

  MATHDX_DEVICE int batch_in_map(wanted_tile wanted) const {
    return (wanted.batch & source_.reading.batch_mask) + source_.skipped_batches;
  }

  template <class Range>
  MATHDX_DEVICE route route_of(wanted_tile wanted) const {
    const extents first{wanted.first.row, wanted.first.col};
    const matrix_view<char>& all = source_.input.given.view;
    if constexpr (cuts_along<Range, order>) {
      // A box starts on 16 bytes, and no map ends a row early.
      const int length = wanted.inside.along(order);
      const bool is_whole = length == stage::layout_type::along || length == 0 ||
                            first.along(order) + length == (order == row_major ? all.cols : all.rows);
      return is_whole && first.along(order) % (max_vector_bytes / value_bytes) == 0 ? route::map : route::threads;
    } else if constexpr (cuts_across<Range, order>) {
      const int lines = wanted.inside.across(order), end = first.across(order) + lines;
      if (lines == stage::layout_type::across || lines == 0 || end == (order == row_major ? all.rows : all.cols) ||
          !has_batch(source_, wanted.batch)) [[likely]] {
        return route::map;
      }
      return batch_in_map(wanted) * source_.batch_lines + end >= box_outer ? route::ranged_map : route::threads;
    } else {
      return route::map;
    }
  }

  MATHDX_DEVICE void load(route way, const stage& to, wanted_tile wanted, unsigned full) const {
    tma_source from{&source_.input.map, batch_in_map(wanted),
                    cluster > 1 ? static_cast<int>(ptx::cluster_rank()) * share : 0, box_outer,
                    cluster > 1 ? (1 << cluster) - 1 : 0};
    if (way == route::map) return load_by_tma(from, to, wanted.first, full);
    const position skipped = position_in<order>(from.batch * source_.batch_lines, 0);
    from.map = &source_.ranged_map;
    if (source_.batch_lines != 0) from.batch = 0;
    load_range_by_tma(from, to, {wanted.first.row + skipped.row, wanted.first.col + skipped.col},
                      wanted.inside.across(order), full);
  }

  MATHDX_DEVICE push_mail mail() const { return push_mail(this->control() + queue_barrier_bytes(tma_filled::depth)); }
  MATHDX_DEVICE void check_mail(ring_cursor last) {
    if constexpr (cluster > 1) {
      if (unused_stages_ == 0) mail().compare(last);
      unused_stages_ = greater(unused_stages_ - 1, 0);
    }
  }

  bool leads_ = starts_tma<Slot>();
  bool fences_ = source_.may_be_written;  // read once: a load in `push` costs attention 5 to 10%
  int unused_stages_ = tma_filled::depth;
};

}  // namespace mathdx::detail
