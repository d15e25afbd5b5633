// What an epilogue knows of its tile.
#pragma once

#include <mathdx/stream/staged_store.hpp>

namespace mathdx::detail {

template <class MM, class C>
class MATHDX_KIND("tile") pipeline_tile {
 public:
  // Its first element in the whole matrix. With groups, `batch` is the group.
  int row = 0, col = 0, batch = 0;

  MATHDX_DEVICE pipeline_tile(const pipeline_state& state, const stages<MM>& memory, const tile_origin& at)
      : state_(&state), memory_(memory) {
    move_to(at);
  }

  // The same tile of another matrix as large as C.
  template <class Matrix>
  MATHDX_OPERATION("tile.of")
  MATHDX_DEVICE auto of(const Matrix& whole) const {
    if constexpr (requires { whole.batch(0).row_offsets; }) {
      auto part = whole.batch(batch);
      part.rows = lesser<long long>(part.rows, row + inside_.rows);
      if (whole.batch_count != 1 && batch >= whole.batch_count) part.rows = 0;
      return window_at<MM::m, MM::n, order>(part, row, col);
    } else {
      misuse<"tensor", "of() takes a matrix_view, not %0; use matrix(pointer, rows, cols, arrangement)", Matrix>{};
      return of(matrix_view<float>{});
    }
  }

  MATHDX_OPERATION("tile.c")
  MATHDX_DEVICE auto c() const {
    if constexpr (std::is_void_v<C>) {
      misuse<"pipeline", "the pipeline has no C; give make_pipeline one, or store to tile.of(matrix)", MM>{};
      return of(matrix_view<typename MM::c_value_type>{});
    } else {
      const matrix_view<char>& whole = state_->c.view;
      const window_layout<MM::m, MM::n, order> layout{order == row_major ? whole.ld : 1,
                                                      order == row_major ? 1 : whole.ld, inside_};
      const long long first = layout(row, col) + (whole.batch_count > 1 ? batch * whole.batch_stride : 0);
      const tensor<C, window_layout<MM::m, MM::n, order>> window(advanced(reinterpret_cast<C*>(whole.data), first),
                                                                 layout);
      if constexpr (stages<MM>::store_buffers > 0 && !format_in<C>.complex) {
        return staged_tile<MM, std::remove_const_t<decltype(window)>>(window, *state_, origin(), memory_);
      } else {
        return window;
      }
    }
  }

 protected:
  MATHDX_DEVICE const pipeline_state& state() const { return *state_; }
  MATHDX_DEVICE const stages<MM>& memory() const { return memory_; }
  MATHDX_DEVICE tile_origin origin() const { return {row, col, batch, inside_}; }
  MATHDX_DEVICE void move_to(const tile_origin& at) {
    row = at.row;
    col = at.col;
    batch = at.batch;
    inside_ = at.inside;
  }

 private:
  static constexpr arrangement order = MM::arrangement.c;

  const pipeline_state* state_;
  stages<MM> memory_;
  extents inside_{};
};

template <class Accumulator>
MATHDX_DEVICE void place_at(Accumulator& acc, const tile_origin& at) {
  if constexpr (any_accumulator<Accumulator>) place_of(acc) = {{at.row, at.col}, at.inside};
}

}  // namespace mathdx::detail
