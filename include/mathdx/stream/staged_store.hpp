// A tile of C whose stores pass through shared memory, so that TMA writes whole rows or columns while the warp goes on.
#pragma once

#include <mathdx/stream/stages.hpp>
#include <mathdx/stream/work.hpp>
#include <mathdx/tile/copy_runs.hpp>
#include <mathdx/tile/store.hpp>

namespace mathdx::detail {

constexpr int largest_divisor(int value, int limit) {
  while (value % limit != 0) --limit;
  return limit;
}

template <class Window>
MATHDX_DEVICE Window window_of_c(const pipeline_state& state, const tile_origin& at) {
  const matrix_view<char>& whole = state.c.view;
  const typename Window::layout_type part(whole.ld, 1, at.inside, {});
  const long long first = part(at.row, at.col) + (whole.batch_count > 1 ? at.batch * whole.batch_stride : 0);
  return {advanced(reinterpret_cast<typename Window::element_type*>(whole.data), first), part};
}

template <class Op, class Window>
class staged_tile : public Window {
  using stored = typename Window::value_type;
  static constexpr arrangement order = Window::layout_type::order;
  static constexpr int value_bytes = format_in<stored>.bytes();
  // Not by the alias swizzled_layout, on which g++ 12 crashes here.
  using chunk_layout = layout<swizzled_form(store_chunk(Op::plan.tiles, order, value_bytes))>;
  using chunk = tensor<stored, chunk_layout>;

 public:
  using staging_for_stores = chunk;

  MATHDX_DEVICE staged_tile(const Window& window, const pipeline_state& state, const tile_origin& at,
                            const stages<Op>& memory, bool* was_stored)
      : Window(window), state_(&state), at_(at), memory_(memory), was_stored_(was_stored) {}

  // Whether an earlier store to this tile could land after a new one. Waiting for that empties the L1 cache.
  MATHDX_DEVICE bool may_be_in_flight() const { return !stages<Op>::is_form || *was_stored_; }

  // Each warp stores its own values, a chunk at a time, with no barrier among warps.
  template <class Layout, class Value>
  MATHDX_DEVICE void store(Value value_at) const {
    if constexpr (!std::is_same_v<Layout, typename Op::accumulator_type::register_layout>) {
      write_values<Layout>(static_cast<const Window&>(*this), value_at);
    } else {
      constexpr tiling tiles = Layout::tiles;
      constexpr int per_row = 8 * tiles.cols.blocks / chunk::cols;
      constexpr int chunks = tiles.rows.blocks * per_row;
      // A divisor, so that every store starts at the buffer that was used longest ago.
      constexpr int buffers = largest_divisor(chunks, stages<Op>::store_buffers);
      const unsigned block_warp = from_first_lane(threadIdx.x / warp_threads);
      const unsigned consumer = stages<Op>::consumers == 1 ? 0 : block_warp / stages<Op>::consumer_warps;
      const unsigned warp = block_warp - consumer * stages<Op>::consumer_warps;
      const position origin = tiles.warp_origin(warp * warp_threads);
      const extents reach = reach_of_tma();
      const bool rotates = buffers > 1 && stages<Op>::region_in(*state_).has_all_buffers;
      char* const own = memory_.store_buffers_of(*state_, consumer, warp, rotates ? buffers : 1);
      const auto buffer_at = [&](int nth) MATHDX_LAMBDA {
        return chunk(reinterpret_cast<stored*>(own + (rotates ? nth % buffers * store_buffer_bytes : 0)), {});
      };
      const auto first_of = [&](unsigned i) MATHDX_LAMBDA {
        return position{origin.row + static_cast<int>(i / per_row) * tiles.rows.block_stride,
                        origin.col + static_cast<int>(i % per_row) * chunk::cols};
      };
      const auto fill_with = [&](int i, const chunk& buffer) MATHDX_LAMBDA {
        fill(buffer, [&](int row, int col) MATHDX_LAMBDA {
          return value_at(Layout::index(i / per_row * 2 + row, i % per_row * (chunk::cols / 4) + col));
        });
      };
      const auto wait_for_buffer = [&](bool is_any_in_use) MATHDX_LAMBDA {
        ptx::tma_store_wait_read<buffers - 1>();
        if (buffers > 1 && is_any_in_use) ptx::tma_store_wait_read<0>();
        __syncwarp();
      };
      if constexpr (stages<Op>::is_form) {
        *was_stored_ = true;
        // Rolled, because a block that has few tiles spends most of its epilogue on fetching instructions.
        int stored_chunks = 0;
#pragma nounroll
        for (unsigned i = 0; i < chunks; ++i) {
          const position first = first_of(i);
          if (first.row >= at_.inside.rows || first.col >= at_.inside.cols) {
            if (i + per_row >= chunks) break;
            continue;
          }
          wait_for_buffer(!rotates || stored_chunks == 0);
          const chunk buffer = buffer_at(stored_chunks++);
          MATHDX_UNROLL
          for (int each = 0; each < chunks; ++each) {
            if (static_cast<int>(i) == each) fill_with(each, buffer);
          }
          flush(buffer, first, reach);
        }
      } else {
        MATHDX_UNROLL
        for (int i = 0; i < chunks; ++i) {
          wait_for_buffer(!rotates);
          fill_with(i, buffer_at(i));
          flush(buffer_at(i), first_of(i), reach);
        }
      }
      if (state_->waits_for_stores) Op::threads::finish_stores();
    }
  }

 private:
  // How far into the tile a TMA store may go. It stops at the matrix's edge by itself, but only on 16 bytes.
  MATHDX_DEVICE extents reach_of_tma() const {
    constexpr int unlimited = 1 << 20;
    const auto reach = [](int first, int inside, int extent, bool contiguous) {
      const bool clips = first + inside == extent && (!contiguous || extent % (max_vector_bytes / value_bytes) == 0);
      return clips ? unlimited : inside;
    };
    if (!state_->direct_c || at_.is_empty()) return {};
    return {reach(at_.row, at_.inside.rows, state_->work.size.m, order == col_major),
            reach(at_.col, at_.inside.cols, state_->work.size.n, order == row_major)};
  }

  // value_at(row, col) takes the caller's row value and column value within the chunk.
  template <class Value>
  static MATHDX_DEVICE void fill(const chunk& buffer, Value value_at) {
    const int lane = static_cast<int>(lane_of_thread());
    if constexpr (value_bytes == 2 && chunk::cols % 16 == 0) {
      const position own{lane / 8 % 2 * 8 + (order == row_major ? lane % 8 : 0),
                         lane / 16 * 8 + (order == row_major ? 0 : lane % 8)};
      MATHDX_UNROLL
      for (int col = 0; col < chunk::cols; col += 16) {
        unsigned words[4];
        MATHDX_UNROLL
        for (int i = 0; i < 4; ++i) {
          words[i] = same_bits<unsigned>(narrow_run<format_in<stored>, 2>(
              [&](int j) MATHDX_LAMBDA { return value_at(i % 2, col / 4 + i / 2 * 2 + j); }));
        }
        ptx::stmatrix<order == col_major>(
            shared_address(buffer.data()) + buffer.layout()(own.row, own.col + col) * value_bytes, words);
      }
    } else {
      constexpr int length = order == row_major && value_bytes < max_vector_bytes ? 2 : 1;
      MATHDX_UNROLL
      for (int i = 0; i < chunk::cols / 2; i += length) {
        const int row = i / 2 % 2;
        const int col = i / 4 * 2 + i % 2;
        write_run<length>(buffer, lane / 4 + 8 * row, i / 4 * 8 + lane % 4 * 2 + i % 2,
                          [&](int j) MATHDX_LAMBDA { return value_at(row, col + j); });
      }
    }
  }

  MATHDX_DEVICE void flush(const chunk& buffer, position first, extents reach) const {
    const bool by_tma = first.row + chunk::rows <= reach.rows && first.col + chunk::cols <= reach.cols;
    publish_shared_writes();
    __syncwarp();
    if (!by_tma) [[unlikely]] {
      flush_by_threads(buffer, first);
    }
    if (ptx::elect_one()) {
      const int row = at_.row + first.row;
      const int col = at_.col + first.col;
      const int batch = state_->c.view.batch_count > 1 ? at_.batch : 0;
      if (by_tma) {
        ptx::tma_store(&state_->c_map, order == row_major ? col : row, order == row_major ? row : col, batch,
                       shared_address(buffer.data()));
      }
      // An empty group too, so that counting groups finds the free buffer.
      ptx::tma_store_commit();
    }
  }

  // Forms that are narrower than their epilogue end inside a chunk, so for them this is no rare path.
  MATHDX_DEVICE void flush_by_threads(const chunk& buffer, position first) const {
    constexpr int vector = max_vector_bytes / value_bytes;
    constexpr extents shape{chunk::rows, chunk::cols};
    const extents room{at_.inside.rows - first.row, at_.inside.cols - first.col};
    tile_origin from{at_.row + first.row, at_.col + first.col, at_.batch, room};
    unsigned thread = threadIdx.x;
    if constexpr (stages<Op>::is_form) {
      // Or every tile would work out these addresses before its loop over chunks.
      ptx::pin(from.row), ptx::pin(from.col), ptx::pin(from.batch), ptx::pin(thread);
    }
    const auto lane = static_cast<int>(thread % warp_threads);
    const Window to = window_of_c<Window>(*state_, from);
    if constexpr (stages<Op>::is_form && shape.along(order) % vector == 0) {
      if (state_->direct_c && at_.inside.along(order) % vector == 0) {
        share_runs<shape, order, vector>(
            copiers<0>{static_cast<unsigned>(lane), warp_threads}, [&](int row, int col) MATHDX_LAMBDA {
              if (contains(to, row, col))
                store_aligned(address_of<1>(to, row, col), same_bits<int4>(read_run<vector>(buffer, row, col)));
            });
        return;
      }
    }
    constexpr int lanes_along = lesser(shape.along(order), warp_threads);
    constexpr int together = stages<Op>::is_form ? 4 : 1;
    // Along the outside, which needs few predicates. ptxas would keep more in a register, all through the K loop.
#pragma nounroll
    for (int along = lane % lanes_along; along < lesser(shape.along(order), room.along(order)); along += lanes_along) {
#pragma unroll together
      for (int nth = 0; nth < shape.across(order); nth += warp_threads / lanes_along) {
        const int across = nth + lane / lanes_along;
        const position at = position_in<order>(across, along);
        const auto value = read_run<1>(buffer, at.row, at.col);
        if (across < room.across(order)) store_aligned(address_of<1>(to, at.row, at.col), value);
      }
    }
    __syncwarp();
  }

  const pipeline_state* state_;
  tile_origin at_;
  stages<Op> memory_;
  bool* was_stored_;
};

}  // namespace mathdx::detail
