// The stages of one operand, for a loop of the user's own. Every thread of the product calls each function.
#pragma once

#include <mathdx/stream/load.hpp>
#include <mathdx/stream/stages.hpp>

namespace mathdx::detail {

// Tiles far outside any matrix become ones just outside, whose coordinates fit an int.
template <class Stage>
MATHDX_DEVICE position corner_of(long long i, long long j) {
  const auto start = [](long long index, int extent) {
    return static_cast<int>(clamped<long long>(index, -1, INT32_MAX / extent - 1)) * extent;
  };
  return {start(i, Stage::rows), start(j, Stage::cols)};
}

template <class Stage>
MATHDX_DEVICE tile_edge edge_in(const source_state& source, long long i, long long j) {
  return edge_of(window_for<typename Stage::value_type, Stage>(source.input.given, corner_of<Stage>(i, j), 0));
}

// One batch serves every index.
MATHDX_DEVICE bool has_batch(const source_state& source, long long batch) {
  const long long count = source.input.given.view.batch_count;
  return source.skipped_batches == 0 && (count == 1 || (batch >= 0 && batch < count));
}

// What every kind of queue has: the stages, and the places of the oldest and the next. A stage holds a slice for each
// group, and the barriers of all groups follow the stages.
template <class Op, int Input>
class MATHDX_KIND("queue") queue_stages {
 public:
  queue_stages(const queue_stages&) = delete;
  queue_stages& operator=(const queue_stages&) = delete;

  // Tiles pushed and not yet popped.
  MATHDX_DEVICE int size() const { return size_; }

 protected:
  static constexpr int depth = Op::plan.memory.stages;
  using cursor = ring_cursor;
  using stage = decltype(tile_in_stage<Op, Input>(nullptr));

  MATHDX_DEVICE queue_stages() {
    constexpr auto from_end = static_cast<unsigned>(Op::plan.memory.from_end);
    base_ = aligned_up(placed_memory(from_end), Op::alignment);
    Op::threads::require_threads();
  }
  ~queue_stages() = default;

  MATHDX_DEVICE stage at(cursor place) const {
    return tile_in_stage<Op, Input>(base_ + (place.stage * stage_bytes + group_ * (stage_bytes / Op::threads::count)));
  }
  MATHDX_DEVICE ring_barriers<depth> barriers() const {
    return {shared_address(base_) + depth * stage_bytes + (2 * group_ + Input) * queue_barrier_bytes(depth)};
  }

  // The oldest tile, with its edge.
  MATHDX_DEVICE stage oldest_tile() const {
    const stage tile = at(oldest());
    set_edge(tile, edges_[0]);
    return tile;
  }

  MATHDX_DEVICE cursor take_next(tile_edge edge) {
    // By constant indices, so that the edges stay in registers, or vanish if nothing asks for them.
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) edges_[i] = i == size_ ? edge : edges_[i];
    if (size_++ == depth) ptx::trap_queue_misused();
    const cursor taken = next_;
    next_.advance(depth);
    return taken;
  }
  MATHDX_DEVICE cursor oldest() const {
    if (size_ == 0) ptx::trap_queue_misused();
    return oldest_;
  }
  MATHDX_DEVICE void drop_oldest() {
    if (size_-- == 0) ptx::trap_queue_misused();
    oldest_.advance(depth);
    MATHDX_UNROLL
    for (int i = 1; i < depth; ++i) edges_[i - 1] = edges_[i];
  }

 private:
  static constexpr auto stage_bytes = static_cast<unsigned>(Op::plan.memory.needs.stage_bytes);

  char* base_;
  unsigned group_ = Op::threads::count == 1 ? 0 : from_first_lane(Op::threads::slice());
  cursor oldest_, next_;
  int size_ = 0;
  tile_edge edges_[depth]{};
};

// All threads copy, so `front` is a barrier of the product's threads.
template <class Op, int Input>
class copying_queue : public queue_stages<Op, Input> {
 public:
  MATHDX_DEVICE copying_queue() {}  // NOLINT(modernize-use-equals-default): nvcc ignores a defaulted one's qualifiers
  MATHDX_DEVICE ~copying_queue() { wait_for_copies<typename Op::threads>(); }

  template <class Tile>
  MATHDX_OPERATION("queue.push")
  MATHDX_DEVICE void push(const Tile& tile) {
    if constexpr (check_copy<Tile, typename copying_queue::stage>())
      copy_by<typename Op::threads>(tile, free_stage(edge_of(tile)));
  }
  MATHDX_OPERATION("queue.front")
  MATHDX_DEVICE auto front() {
    wait_for_copies<typename Op::threads>();
    popped_since_barrier_ = 0;
    return this->oldest_tile();
  }
  MATHDX_OPERATION("queue.pop")
  MATHDX_DEVICE void pop() {
    this->drop_oldest();
    ++popped_since_barrier_;
  }

 protected:
  // Other threads may still be reading a stage that was popped after the last barrier.
  MATHDX_DEVICE auto free_stage(tile_edge edge) {
    if (this->size() + popped_since_barrier_ >= copying_queue::depth) {
      wait_for_copies<typename Op::threads>();
      popped_since_barrier_ = 0;
    }
    return this->at(this->take_next(edge));
  }

 private:
  int popped_since_barrier_ = 0;
};

template <class Op, int Input>
class sourced_queue : public copying_queue<Op, Input> {
 public:
  MATHDX_DEVICE explicit sourced_queue(const source_state& source) : source_(source) {}

  // Tile (i, j) of the source, which is zero beyond the matrix.
  MATHDX_OPERATION("queue.push")
  MATHDX_DEVICE void push(long long i, long long j, long long batch = 0) {
    using stage = typename sourced_queue::stage;
    const bool exists = has_batch(source_, batch);
    const auto to = this->free_stage(edge_in<stage>(source_, i, j));
    if (!Op::threads::member()) return;
    const position first = corner_of<stage>(exists ? i : -1, j);
    const int own_batch = exists ? static_cast<int>(batch) : 0;
    const copiers<Op::threads::threads> who{Op::threads::rank()};
    if constexpr (Op::plan.inputs[Input].starts_aligned()) {
      load_by_vectors(source_.input, to, first, own_batch, who);
    } else {
      copy_tile(window_for<typename stage::value_type, stage>(source_.input.direct, first, own_batch), to, who, 1);
    }
  }

 private:
  const source_state& source_;
};

// One warp starts TMA once every warp has popped the stage. It is the last, which is also last to take its turn.
template <class Op, int Input>
class tma_queue : public queue_stages<Op, Input> {
  using threads = typename Op::threads;

 public:
  MATHDX_DEVICE explicit tma_queue(const source_state& source)
      : source_(source),
        leads_(from_first_lane(threads::rank_or_beyond() / warp_threads) == threads::threads / warp_threads - 1) {
    // nvcc crashes if asked about a kernel parameter's first byte.
    const char* const inside = reinterpret_cast<const char*>(&source) + 1;
    if (__isLocal(inside) || __isShared(inside)) ptx::trap_pipeline_copied();
    this->barriers().open(threads::rank_or_beyond(), 1, threads::threads / warp_threads);
    publish_shared_writes();
    Op::threads::sync();
  }
  MATHDX_DEVICE ~tma_queue() {
    while (this->size() > 0) pop();
    Op::threads::sync();
    this->barriers().close(threads::rank_or_beyond());
    __syncwarp();  // one lane opens all barriers of the next queue
  }

  MATHDX_OPERATION("queue.push")
  MATHDX_DEVICE void push(long long i, long long j, long long batch = 0) {
    using stage = typename tma_queue::stage;
    constexpr int bytes = static_cast<int>(stage::layout_type::form.panels.bytes());
    const auto place = this->take_next(edge_in<stage>(source_, i, j));
    if (!leads_) return;
    if (fences_) [[unlikely]] {
      publish_global_writes();
    }
    const position first = corner_of<stage>(i, j);
    const int z = (static_cast<int>(clamped<long long>(batch, -1, INT32_MAX)) & source_.reading.batch_mask) +
                  source_.skipped_batches;
    const unsigned full = this->barriers().full(place.stage);
    this->barriers().wait_until_empty(place);
    if (ptx::elect_one()) {
      ptx::mbarrier_arrive_expecting(full, bytes);
      load_by_tma(whole_source<stage>(source_.input.map, z), this->at(place), first, full);
    }
    __syncwarp();
  }
  MATHDX_OPERATION("queue.front")
  MATHDX_DEVICE auto front() {
    if (threads::member() && !landed_) this->barriers().wait_until_full(this->oldest());
    landed_ = true;
    return this->oldest_tile();
  }
  MATHDX_OPERATION("queue.pop")
  MATHDX_DEVICE void pop() {
    front();
    // Without the fence, TMA can overtake ordinary reads that are still on their way.
    ptx::fence_async_proxy();
    __syncwarp();
    const unsigned empty = this->barriers().empty(this->oldest().stage);
    this->drop_oldest();
    if (threads::member() && ptx::elect_one()) ptx::mbarrier_arrive(empty);
    landed_ = false;
  }

 private:
  const source_state& source_;
  bool leads_;
  bool fences_ = source_.may_be_written;  // read once: a load in `push` costs attention 5 to 10%
  bool landed_ = false;                   // the oldest tile has been waited for
};

}  // namespace mathdx::detail
