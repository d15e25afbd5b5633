// Takes one chunk of a warp's values through a buffer in shared memory to C.
#pragma once

#include <mathdx/stream/stages.hpp>
#include <mathdx/stream/work.hpp>
#include <mathdx/tile/combining_store.hpp>
#include <mathdx/tile/copy_runs.hpp>

namespace mathdx::detail {

template <class Window>
MATHDX_DEVICE Window window_of_c(const pipeline_state& state, const tile_origin& at) {
  const matrix_view<char>& whole = state.c.view;
  const typename Window::layout_type part(whole.ld, 1, at.inside, {});
  const long long first = part(at.row, at.col) + (whole.batch_count > 1 ? at.batch * whole.batch_stride : 0);
  return {advanced(reinterpret_cast<typename Window::element_type*>(whole.data), first), part};
}

struct storing_warp {
  unsigned consumer, warp;
};

// Where the instructions compute C's transpose, all of this is about that.
template <class Op, class Window>
class chunk_writer {
  static constexpr bool is_transposed = Op::plan.tiles.is_transposed;
  using registers =
      typename Op::accumulator_type::register_layout::template with_tiles<Op::plan.epilogue_tiles.as_multiplied()>;
  using window_type = std::conditional_t<
      is_transposed,
      tensor<typename Window::element_type, decltype(std::declval<typename Window::layout_type>().transposed())>,
      Window>;
  using stored = typename window_type::value_type;
  static constexpr arrangement order = window_type::layout_type::order;
  static constexpr int value_bytes = format_in<stored>.bytes();
  // Not by the alias swizzled_layout, on which g++ 12 crashes here.
  using chunk_layout = layout<swizzled_form(store_chunk(Op::plan.tiles.as_multiplied(), order, value_bytes))>;
  static constexpr bool by_stmatrix =
      is_filled_by_stmatrix(store_chunk(Op::plan.tiles.as_multiplied(), order, value_bytes));
  static constexpr matrix_part triangle = Op::plan.triangle;
  static constexpr bool is_triangle = triangle != matrix_part::whole;
  static constexpr bool has_narrow_boxes = stages<Op>::is_form && by_stmatrix;

 public:
  using chunk = tensor<stored, chunk_layout>;
  // Of each warp.
  static constexpr int per_row = 8 * registers::tiles.cols.blocks / chunk::cols;
  static constexpr int chunks = registers::tiles.rows.blocks * per_row;

  MATHDX_DEVICE chunk_writer(const pipeline_state& state, const tile_origin& at)
      : state_(&state),
        at_(is_transposed ? tile_origin{at.col, at.row, at.batch, {at.inside.cols, at.inside.rows}} : at) {}

  static MATHDX_DEVICE storing_warp own_warp() {
    const unsigned block_warp = from_first_lane(threadIdx.x / warp_threads);
    const unsigned consumer = stages<Op>::consumers == 1 ? 0 : block_warp / stages<Op>::consumer_warps;
    return {consumer, block_warp - consumer * stages<Op>::consumer_warps};
  }

  // In the tile.
  static MATHDX_DEVICE position first_of(unsigned warp, unsigned i) {
    constexpr tiling tiles = registers::tiles;
    const position origin = tiles.warp_origin(warp * warp_threads);
    return {origin.row + static_cast<int>(i / per_row) * tiles.rows.block_stride,
            origin.col + static_cast<int>(i % per_row) * chunk::cols};
  }

  static MATHDX_DEVICE chunk chunk_at(char* buffer) { return chunk(reinterpret_cast<stored*>(buffer), {}); }
  MATHDX_DEVICE extents inside() const { return at_.inside; }
  // A form may be narrower than its epilogue, and then needs boxes that end where it does.
  MATHDX_DEVICE int box_cols() const { return has_narrow_boxes ? state_->form.store_cols : chunk::cols; }

  // How far into the tile a TMA store may go. It stops at the matrix's edge by itself, but only on 16 bytes, and
  // knows no diagonal.
  MATHDX_DEVICE extents reach_of_tma() const {
    constexpr int unlimited = 1 << 20;
    const auto reach = [](int first, int inside, int extent, bool contiguous) {
      const bool clips = first + inside == extent && (!contiguous || extent % (max_vector_bytes / value_bytes) == 0);
      return clips ? unlimited : inside;
    };
    if (!state_->direct_c || at_.is_empty()) return {};
    if (is_triangle && !kept_from({}).has_all(at_.inside)) return {};
    const mn<int> size = state_->work.size;
    return {reach(at_.row, at_.inside.rows, is_transposed ? size.n : size.m, order == col_major),
            reach(at_.col, at_.inside.cols, is_transposed ? size.m : size.n, order == row_major)};
  }

  // value_at(row, col) takes the caller's row value and column value within the chunk. With `box_cols` of the whole
  // chunk the buffer has its own layout.
  template <class Value>
  static MATHDX_DEVICE void fill(const chunk& buffer, int box_cols, Value value_at) {
    // K loops that unpack have no registers to spare for these addresses, nor those that promote for the many of bytes.
    constexpr bool is_tight = Op::plan.unpacks() || (Op::plan.promotes && value_bytes == 1);
    const auto lane = static_cast<int>(is_tight ? ptx::fresh_lane() : lane_of_thread());
    if constexpr (by_stmatrix) {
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
        const unsigned offset = has_narrow_boxes && order == row_major
                                    ? offset_in_boxes(own.row, own.col + col, box_cols)
                                    : buffer.layout()(own.row, own.col + col) * value_bytes;
        ptx::stmatrix<order == col_major>(shared_address(buffer.data()) + offset, words);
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

  // With the caller's chunk `i`, where value_at takes an index of the accumulator.
  template <class Value>
  static MATHDX_DEVICE void fill_nth(int i, const chunk& buffer, int box_cols, const Value& value_at) {
    fill(buffer, box_cols, [&](int row, int col) MATHDX_LAMBDA {
      return value_at(registers::index(i / per_row * 2 + row, i % per_row * (chunk::cols / 4) + col));
    });
  }

  // By one lane. The box starts at `first` in the tile, and at column `col` of the buffer.
  template <combiner How>
  MATHDX_DEVICE void by_tma(const chunk& buffer, position first, int col = 0) const {
    const position at{at_.row + first.row, at_.col + first.col + col};
    const int batch = state_->c.view.batch_count > 1 ? at_.batch : 0;
    const int inner = order == row_major ? at.col : at.row;
    const int outer = order == row_major ? at.row : at.col;
    const unsigned source = shared_address(buffer.data()) + col * chunk::rows * value_bytes;
    if constexpr (How == combiner::replace) {
      ptx::tma_store(&state_->c_map, inner, outer, batch, source);
    } else {
      ptx::tma_reduce<How>(&state_->c_map, inner, outer, batch, source);
    }
  }

  template <combiner How>
  MATHDX_DEVICE void by_threads(const chunk& buffer, position first) const {
    const put_for<How, format_in<stored>.part> put{};
    constexpr int vector = max_vector_bytes / value_bytes;
    constexpr extents shape{chunk::rows, chunk::cols};
    const extents room{at_.inside.rows - first.row, at_.inside.cols - first.col};
    if (is_triangle && !kept_from(first).has_any(shape)) return;
    tile_origin from{at_.row + first.row, at_.col + first.col, at_.batch, room};
    unsigned thread = threadIdx.x;
    // Or what follows from it would hold registers all through the K loop.
    ptx::pin(thread);
    if constexpr (stages<Op>::is_form) {
      // Or every tile would work out these addresses before its loop over chunks.
      ptx::pin(from.row), ptx::pin(from.col), ptx::pin(from.batch);
    }
    const auto lane = static_cast<int>(thread % warp_threads);
    const window_type to = window_of_c<window_type>(*state_, from);
    if constexpr ((stages<Op>::is_form || How != combiner::replace) && shape.along(order) % vector == 0) {
      if (state_->direct_c && at_.inside.along(order) % vector == 0 &&
          (!is_triangle || kept_from(first).has_all(shape))) {
        share_runs<shape, order, vector>(
            copiers<0>{static_cast<unsigned>(lane), warp_threads}, [&](int row, int col) MATHDX_LAMBDA {
              if (contains(to, row, col))
                put(address_of<1>(to, row, col), same_bits<int4>(read_run<vector>(buffer, row, col)));
            });
        return;
      }
    }
    const updated_elements all{at_.inside, position_in<order>(0, 1), kept_from({})};
    constexpr int lanes_along = lesser(shape.along(order), warp_threads);
    constexpr int together = stages<Op>::is_form ? 4 : 1;
    // With one tile, each group's last brings chunks here that have few rows inside, or none.
    const int count = stages<Op>::is_form ? shape.across(order) : lesser(shape.across(order), room.across(order));
    // Along the outside, which needs few predicates. ptxas would keep more in a register, all through the K loop.
#pragma nounroll
    for (int along = lane % lanes_along; along < lesser(shape.along(order), room.along(order)); along += lanes_along) {
#pragma unroll together
      for (int nth = 0; nth < count; nth += warp_threads / lanes_along) {
        const int across = nth + lane / lanes_along;
        const position at = position_in<order>(across, along);
        const auto value = read_run<1>(buffer, at.row, at.col);
        if (is_triangle && !kept_from(first).has(at.row, at.col)) continue;
        if (across < room.across(order))
          put_among(put, all, {first.row + at.row, first.col + at.col})(address_of<1>(to, at.row, at.col), value);
      }
    }
    __syncwarp();
  }

 private:
  MATHDX_DEVICE diagonals kept_from(position first) const {
    return diagonals::of(triangle, {at_.row + first.row, at_.col + first.col});
  }

  // In bytes, where each box is a swizzled panel of its own.
  static MATHDX_DEVICE unsigned offset_in_boxes(unsigned row, unsigned col, unsigned box_cols) {
    const unsigned plain = ((col & -box_cols) * chunk::rows + row * box_cols + (col & (box_cols - 1))) * value_bytes;
    return plain ^ (plain >> 3 & (box_cols * value_bytes - max_vector_bytes));
  }

  const pipeline_state* state_;
  tile_origin at_;
};

}  // namespace mathdx::detail
