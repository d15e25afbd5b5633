// What an epilogue knows of its tile.
#pragma once

#include <mathdx/layout/mapped.hpp>
#include <mathdx/stream/scattered_store.hpp>
#include <mathdx/stream/staged_store.hpp>
#include <mathdx/stream/tile_flags.hpp>
#include <mathdx/tile/accumulator.hpp>
#include <mathdx/tile/copy.hpp>

namespace mathdx::detail {

template <class Accumulator>
MATHDX_DEVICE void place_at(Accumulator& acc, const tile_origin& at) {
  if constexpr (any_accumulator<Accumulator>) place_of(acc).move_to({{at.row, at.col}, at.inside});
}

template <class Op, class C>
class MATHDX_KIND("tile") pipeline_tile {
  using threads = typename Op::threads;
  using registers = typename Op::accumulator_type::register_layout;

 public:
  // Its accumulator's extents, and the threads that share it.
  static constexpr int m = registers::rows, n = registers::cols;
  static constexpr int block_size = threads::threads;
  // Its first element in the whole matrix. With groups, `batch` is the group.
  int row = 0, col = 0, batch = 0;
  // How much of it lies inside the matrix, or inside its group.
  int rows = 0, cols = 0;

  // A form needs `was_stored`, which all copies of the tile share.
  MATHDX_DEVICE pipeline_tile(const pipeline_state& state, const stages<Op>& memory, const tile_origin& at,
                              bool* was_stored = nullptr)
      : state_(&state), memory_(memory), was_stored_(was_stored) {
    move_to(at);
  }

  // Zeros that lie at this tile.
  MATHDX_OPERATION("tile.get_accumulator")
  MATHDX_DEVICE auto get_accumulator() const {
    typename Op::accumulator_type made;
    place_at(made, origin());
    return made;
  }

  // The product's own calls, for the form that runs.
  template <storable T>
  MATHDX_OPERATION("product.make_row_vector")
  MATHDX_DEVICE auto make_row_vector(const T& value) const { return vector_of<true>(value, m - rows); }
  template <storable T>
  MATHDX_OPERATION("product.make_col_vector")
  MATHDX_DEVICE auto make_col_vector(const T& value) const { return vector_of<false>(value, n - cols); }
  MATHDX_OPERATION("tile.reduction_buffer")
  static MATHDX_DEVICE tile_buffer reduction_buffer() { return {}; }

  MATHDX_OPERATION("product.thread_rank")
  static MATHDX_DEVICE int thread_rank() { return static_cast<int>(threads::rank_or_beyond()); }
  MATHDX_OPERATION("product.product_index")
  static MATHDX_DEVICE int product_index() { return static_cast<int>(threads::index()); }
  MATHDX_OPERATION("product.sync")
  static MATHDX_DEVICE void sync() { threads::sync(); }
  template <class From, class To>
  MATHDX_OPERATION("product.copy")
  static MATHDX_DEVICE void copy(const From& from, const To& to, int alignment = 1) {
    copy_by<threads>(from, to, alignment);
  }
  MATHDX_OPERATION("product.copy_wait")
  static MATHDX_DEVICE void copy_wait() { wait_for_copies<threads>(); }

  // The same tile of another matrix as large as C. An empty one stands for none.
  template <class Matrix>
  MATHDX_OPERATION("tile.of")
  MATHDX_DEVICE auto of(const Matrix& whole) const {
    if constexpr (any_view<Matrix>) {
      if constexpr (!coded<typename Matrix::stored_type> && !Matrix::scaling_type::exists &&
                    !Matrix::maps_type::has_patches) {
        return window_in<Matrix>(whole, shards_in(whole), stands_for_none(whole) ? extents{} : extents{rows, cols});
      } else {
        misuse<"view", "of() cannot take a view that is scaled, 4-bit or of patches; only products read those",
               Matrix>{};
        return of(matrix_view<float>{});
      }
    } else if constexpr (requires { whole.batch(0).row_offsets; }) {
      const bool is_empty = stands_for_none(whole);
      auto part = batch_of(whole, batch);
      part.rows = is_empty ? 0 : row + rows;
      part.cols = col + cols;
      return in_triangle(window_at<m, n, order>(part, row, col));
    } else {
      misuse<"tensor", "of() takes a matrix_view, not %0; use matrix(pointer, rows, cols, arrangement)", Matrix>{};
      return of(matrix_view<float>{});
    }
  }

  MATHDX_OPERATION("tile.c")
  MATHDX_DEVICE auto c() const {
    if constexpr (std::is_void_v<C>) {
      misuse<"pipeline", "the pipeline has no C; give make_pipeline one, or store to tile.of(matrix)", Op>{};
      return of(matrix_view<value_type<Op::plan.output>>{});
    } else if constexpr (any_view<C>) {
      const auto window =
          window_in<C>(with_views(*state_).views[output_view],
                       sharded<C> ? &static_cast<const sharded_state*>(state_)->shards : nullptr, {rows, cols});
      if constexpr (stages<Op>::store_buffers > 0 && !format_in<typename C::stored_type>.complex &&
                    order == row_major && !C::maps_type::moves_cols && !registers::tiles.is_transposed &&
                    !any_ordered_view<C>) {
        return scattered_tile<Op, std::remove_const_t<decltype(window)>>(window, *state_, memory_);
      } else {
        return window;
      }
    } else {
      constexpr layout_form form = window_form(m, n, order);
      const auto window = in_triangle(
          with_planes_of(state_->c.template as<C>(),
                         window_of_c<tensor<typename storage_of<C>::unit, layout<form>>>(*state_, origin())));
      if constexpr (stages<Op>::store_buffers > 0 && !format_in<C>.complex) {
        return staged_tile<Op, std::remove_const_t<decltype(window)>>(window, *state_, origin(), memory_, was_stored_);
      } else {
        return window;
      }
    }
  }

  // Whoever sees the flag, on any GPU, also sees what the tile's threads have stored. Each is a barrier like sync().
  MATHDX_OPERATION("tile.set_flag")
  static MATHDX_DEVICE void set_flag(std::uint64_t* flag, std::uint64_t value) {
    sync_before_flags<threads>();
    if (threads::template among_first<1>()) mathdx::set_flag(flag, value);
  }
  MATHDX_OPERATION("tile.set_flag")
  static MATHDX_DEVICE void add_to_flag(std::uint64_t* flag, std::uint64_t value) {
    sync_before_flags<threads>();
    if (threads::template among_first<1>()) mathdx::add_to_flag(flag, value);
  }
  // Adds to flags(i, 0) the number of the tile's elements whose row / rows_per_flag is i.
  template <class Flags>
  MATHDX_OPERATION("tile.set_flag")
  MATHDX_DEVICE void add_to_flags(const Flags& flags, long long rows_per_flag) const {
    if constexpr (check_flags<Flags>() && device_pass) {
      count_in_flags<threads, registers::triangle>(flags, rows_per_flag, origin(), state_->work.size.m);
    }
  }

 protected:
  MATHDX_DEVICE const pipeline_state& state() const { return *state_; }
  MATHDX_DEVICE const stages<Op>& memory() const { return memory_; }
  MATHDX_DEVICE tile_origin origin() const { return {row, col, batch, {rows, cols}}; }
  MATHDX_DEVICE void move_to(const tile_origin& at) {
    row = at.row;
    col = at.col;
    batch = at.batch;
    rows = at.inside.rows;
    cols = at.inside.cols;
    Op::place_type::make_current({{row, col}, at.inside});
  }

 private:
  static constexpr arrangement order = Op::plan.arrangements.c;

  // Traps on one that is too small without being empty.
  template <class Matrix>
  MATHDX_DEVICE bool stands_for_none(const Matrix& whole) const {
    const mn<int> size = state_->work.size;
    const bool is_empty = whole.rows == 0 || whole.cols == 0;
    const bool lacks_batch = whole.batch_count != 1 && batch >= whole.batch_count;
    if (!is_empty && (whole.rows < size.m || whole.cols < size.n || lacks_batch)) ptx::trap_matrix_too_small();
    return is_empty;
  }

  template <class View>
  MATHDX_DEVICE auto window_in(const view_state& view, const shard_table* shards, extents inside) const {
    if constexpr (any_ordered_view<View>) {
      return ordered_window<m, n, order, View>(view, {row, col}, inside, batch,
                                               [&](const auto& window) MATHDX_LAMBDA { return in_triangle(window); });
    } else {
      return in_triangle(mapped_window<m, n, order, typename View::stored_type>(
          view, shards, typename View::maps_type{}, {row, col}, inside, batch));
    }
  }

  template <class Window>
  MATHDX_DEVICE auto in_triangle(const Window& window) const {
    if constexpr (registers::triangle == matrix_part::whole) {
      return window;
    } else {
      return triangle_tensor<Window>(window, diagonals::of(registers::triangle, {row, col}));
    }
  }

  // A form may be smaller than its accumulator anywhere in the matrix, so its vectors must know where they end.
  template <bool OfRows, class T>
  static MATHDX_DEVICE auto vector_of(const T& value, int outside) {
    auto made = make_vector<OfRows, registers>(value);
    made.has_edge = threads::has_forms;
    made.outside = threads::has_forms ? outside : 0;
    return made;
  }

  const pipeline_state* state_;
  stages<Op> memory_;
  bool* was_stored_;
};

}  // namespace mathdx::detail
