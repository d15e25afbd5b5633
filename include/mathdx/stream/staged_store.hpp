// A tile of C whose stores pass through shared memory, so that TMA writes whole rows or columns while the warp goes on.
#pragma once

#include <mathdx/stream/chunk_writer.hpp>
#include <mathdx/stream/store_by_tma.hpp>

namespace mathdx::detail {

constexpr int largest_divisor(int value, int limit) {
  while (value % limit != 0) --limit;
  return limit;
}

// Each warp stores its own values, a chunk or two at a time, with no barrier among warps.
template <class Op, class Window>
class staged_tile : public Window {
  using writer = chunk_writer<Op, Window>;
  using chunk = typename writer::chunk;
  using registers = typename Op::accumulator_type::register_layout;
  static constexpr int per_row = writer::per_row, chunks = writer::chunks;

 public:
  using staging_for_stores = chunk;
  template <class Layout, combiner How>
  static constexpr bool stages_store =
      std::is_same_v<Layout, registers> && tma_combines(How, format_stored<Window>.part);

  MATHDX_DEVICE staged_tile(const Window& window, const pipeline_state& state, const tile_origin& at,
                            const stages<Op>& memory, bool* was_stored)
      : Window(window), state_(&state), writer_(state, at), memory_(memory), was_stored_(was_stored) {}

  // Whether an earlier store to this tile could land after a new one. Waiting for that empties the L1 cache.
  MATHDX_DEVICE bool may_be_in_flight() const { return !stages<Op>::is_form || *was_stored_; }

  template <class Layout, combiner How = combiner::replace, class Value>
  MATHDX_DEVICE void store(Value value_at) const {
    // TMA reads C too.
    if constexpr (How != combiner::replace) publish_global_writes();
    const storing_warp own = writer::own_warp();
    const auto fill = [&](int i, const chunk& buffer, int box_cols)
                          MATHDX_LAMBDA { writer::fill_nth(i, buffer, box_cols, value_at); };
    if constexpr (stages<Op>::is_form) {
      store_in_pairs<How>(own.consumer, own.warp, fill);
    } else {
      store_in_turns<How>(own.consumer, own.warp, fill);
    }
    if (state_->waits_for_stores) Op::threads::finish_stores();
  }

 private:
  template <combiner How, class Fill>
  MATHDX_DEVICE void store_in_turns(unsigned consumer, unsigned warp, const Fill& fill) const {
    // A divisor, so that every store starts at the buffer that was used longest ago.
    constexpr int buffers = largest_divisor(chunks, stages<Op>::store_buffers);
    const extents reach = writer_.reach_of_tma();
    const bool rotates = buffers > 1 && stages<Op>::region_in(*state_).has_all_buffers;
    char* const own = memory_.store_buffers_of(*state_, consumer, warp, rotates ? buffers : 1);
    MATHDX_UNROLL
    for (int i = 0; i < chunks; ++i) {
      const chunk buffer = writer::chunk_at(own + (rotates ? i % buffers * store_buffer_bytes : 0));
      const position first = writer::first_of(warp, i);
      ptx::tma_store_wait_read<buffers - 1>();
      if (buffers > 1 && !rotates) ptx::tma_store_wait_read<0>();
      __syncwarp();
      fill(i, buffer, chunk::cols);
      const bool by_tma = first.row + chunk::rows <= reach.rows && first.col + chunk::cols <= reach.cols;
      publish_shared_writes();
      __syncwarp();
      if (!by_tma) [[unlikely]] {
        writer_.template by_threads<How>(buffer, first);
      }
      if (ptx::elect_one()) {
        if (by_tma) writer_.template by_tma<How>(buffer, first);
        // An empty group too, so that counting groups finds the free buffer.
        ptx::tma_store_commit();
      }
    }
  }

  // A block that has few tiles spends its epilogue on fences and on jumps to code that it has not fetched. So two
  // chunks share a fence, and all that TMA cannot store comes last.
  template <combiner How, class Fill>
  MATHDX_DEVICE void store_in_pairs(unsigned consumer, unsigned warp, const Fill& fill) const {
    *was_stored_ = true;
    char* const own = memory_.store_buffers_of(*state_, consumer, warp, form_store_buffers);
    const int box_cols = writer_.box_cols();
    const extents inside = writer_.inside();
    const extents reach = writer_.reach_of_tma();
    const bool has_whole_boxes = ((inside.cols + box_cols - 1) & -box_cols) <= reach.cols;
    const extents by_tma{lesser(inside.rows, reach.rows & -chunk::rows),
                         has_whole_boxes ? inside.cols : reach.cols & -chunk::cols};
    store_rows<How, 0>(own, warp, by_tma, fill);
    if (by_tma.rows == inside.rows && by_tma.cols == inside.cols) [[likely]]
      return;
    const chunk buffer = writer::chunk_at(own);
    wait_for_buffers();
#pragma nounroll
    for (unsigned i = 0; i < chunks; ++i) {
      const position first = writer::first_of(warp, i);
      if (first.row >= inside.rows || first.col >= inside.cols) continue;
      if (first.row < by_tma.rows && first.col < by_tma.cols) continue;
      MATHDX_UNROLL
      for (int each = 0; each < chunks; ++each) {
        if (static_cast<int>(i) == each) fill(each, buffer, chunk::cols);
      }
      __syncwarp();
      writer_.template by_threads<How>(buffer, first);
      __syncwarp();
    }
  }

  // Not loops, which LLVM would unroll too late to keep the accumulator's place out of memory.
  template <combiner How, int First, class Fill>
  MATHDX_DEVICE void store_rows(char* buffers, unsigned warp, extents by_tma, const Fill& fill) const {
    if (writer::first_of(warp, First).row >= by_tma.rows) return;
    store_pairs<How, First, First + per_row>(buffers, warp, by_tma.cols, fill);
    if constexpr (First + per_row < chunks) store_rows<How, First + per_row>(buffers, warp, by_tma, fill);
  }

  template <combiner How, int First, int End, class Fill>
  MATHDX_DEVICE void store_pairs(char* buffers, unsigned warp, int end_col, const Fill& fill) const {
    constexpr int count = lesser(End - First, 2);
    constexpr auto chunk_bytes = chunk::rows * chunk::cols * sizeof(typename Window::value_type);
    const position first = writer::first_of(warp, First);
    const int cols = lesser(end_col - first.col, count * chunk::cols);
    if (cols <= 0) return;
    wait_for_buffers();
    fill(First, writer::chunk_at(buffers), writer_.box_cols());
    if constexpr (count == 2) {
      if (cols > chunk::cols) fill(First + 1, writer::chunk_at(buffers + chunk_bytes), writer_.box_cols());
    }
    flush_boxes<How>(writer::chunk_at(buffers), first, cols);
    if constexpr (First + count < End) store_pairs<How, First + count, End>(buffers, warp, end_col, fill);
  }

  static MATHDX_DEVICE void wait_for_buffers() {
    ptx::tma_store_wait_read<0>();
    __syncwarp();
  }

  template <combiner How>
  MATHDX_DEVICE void flush_boxes(const chunk& buffer, position first, int cols) const {
    publish_shared_writes();
    __syncwarp();
    int done = 0;
#pragma nounroll
    do {
      if (ptx::elect_one()) writer_.template by_tma<How>(buffer, first, done);
      done += writer_.box_cols();
    } while (done < cols);
    if (ptx::elect_one()) ptx::tma_store_commit();
  }

  const pipeline_state* state_;
  writer writer_;
  stages<Op> memory_;
  bool* was_stored_;
};

}  // namespace mathdx::detail
