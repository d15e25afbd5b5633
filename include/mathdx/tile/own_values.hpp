// Walks a thread's own values of a tile, and the elements of a tensor that they stand for.
#pragma once

#include <mathdx/layout/access.hpp>
#include <mathdx/layout/tensor_views.hpp>
#include <mathdx/tile/mapped_values.hpp>
#include <mathdx/tile/pieces.hpp>

namespace mathdx::detail {

// Calls visit(index, row, col) on the first value of each of the caller's runs that starts inside `valid`.
// With `Whole`, that is known to be the whole tile.
template <class Layout, bool Whole, arrangement Order = row_major, int Run = 1, class Visit>
  requires(!Whole && Layout::tiles.piece_ends != 0)
MATHDX_DEVICE void for_each_value(extents valid, Visit visit) {
  for_each_value_by_pieces<Layout>(valid, visit);
}

template <class Layout, bool Whole, arrangement Order = row_major, int Run = 1, class Visit>
MATHDX_DEVICE void for_each_value(extents valid, Visit visit) {
  constexpr tiling tiles = Layout::tiles;
  constexpr bool tests_rows = !Whole || tiles.rows.overhangs();
  constexpr bool tests_cols = !Whole || tiles.cols.overhangs();
  const position first = Layout::template origin<!Whole>();
  const extents room{(Whole ? Layout::rows : valid.rows) - first.row, (Whole ? Layout::cols : valid.cols) - first.col};
  MATHDX_UNROLL
  for (int j = 0; j < Layout::col_values; j += Order == row_major ? Run : 1) {
    MATHDX_UNROLL
    for (int i = 0; i < Layout::row_values; i += Order == col_major ? Run : 1) {
      const position offset{Layout::row_offset(i), Layout::col_offset(j)};
      const bool begun = (tiles.rows.skipped == 0 || first.row + offset.row >= 0) &&
                         (tiles.cols.skipped == 0 || first.col + offset.col >= 0);
      if (begun && (!tests_rows || offset.row < room.rows) && (!tests_cols || offset.col < room.cols)) {
        visit(Layout::index(i, j), first.row + offset.row, first.col + offset.col);
      }
    }
  }
}

// How many of a thread's values one access to the tensor might move, and how far apart their indices are.
template <class Layout, class Tensor>
struct register_runs {
  static constexpr arrangement order = Tensor::layout_type::order;
  static constexpr axis along = order == row_major ? Layout::tiles.cols : Layout::tiles.rows;
  static constexpr int length = along.step == 1
                                    ? longest_run<Tensor>(power_of_two_in(along.extent + along.skipped,
                                                                          power_of_two_in(along.skipped, along.run)))
                                    : 1;
  static constexpr int stride = (order == row_major) != Layout::tiles.is_transposed ? 1 : Layout::tiles.across().run;
};

// A tensor as one thread addresses it: from its own first value, so that the others lie at constant distances.
template <class Layout, class Tensor>
class own_view {
 public:
  MATHDX_DEVICE explicit own_view(const Tensor& t)
      : first_(first_of()), from_first_(shifted(t, linear ? first_.row : 0, linear ? first_.col : 0)) {}

  // The run that starts at the thread's value of this index.
  template <int Count>
  MATHDX_DEVICE auto read(int index) const {
    const position at = place_of(index);
    return read_run<Count>(tensor_for(index), at.row, at.col);
  }
  template <int Count, class Value, class Put = plain_put>
  MATHDX_DEVICE void write(int index, Value value_at, Put put = {}) const {
    const position at = place_of(index);
    write_run<Count>(tensor_for(index), at.row, at.col, value_at, put);
  }

 private:
  static constexpr bool linear = Tensor::layout_type::linear;

  static MATHDX_DEVICE position first_of() {
    if constexpr (Tensor::layout_type::swizzled) {
      // Each permuted address would hold a register all through a loop.
      unsigned rank = Layout::threads::rank();
      ptx::pin(rank);
      return Layout::origin_of(rank);
    } else {
      return Layout::template origin<Tensor::layout_type::form.step == at_run_time>();
    }
  }

  // The whole periods of a swizzle only move the pointer, so few addresses serve all values.
  static constexpr position periods_in(position offset) {
    using to = typename Tensor::layout_type;
    return to::swizzled && !to::bounded ? position{offset.row & -to::row_period, offset.col & -to::col_period}
                                        : position{};
  }
  MATHDX_DEVICE auto tensor_for(int index) const {
    if constexpr (Tensor::layout_type::swizzled) {
      const position skipped = periods_in(Layout::offset(index));
      return shifted(from_first_, skipped.row, skipped.col);
    } else {
      return from_first_;
    }
  }
  MATHDX_DEVICE position place_of(int index) const {
    const position offset = Layout::offset(index), skipped = periods_in(offset);
    return linear ? offset : position{first_.row + (offset.row - skipped.row), first_.col + (offset.col - skipped.col)};
  }

  position first_;
  tensor<typename Tensor::element_type, typename Tensor::layout_type, Tensor::conjugated> from_first_;
};

template <class Layout, class Tensor>
  requires is_mapped<typename Tensor::layout_type>
class own_view<Layout, Tensor> : public own_mapped_view<Layout, Tensor> {
 public:
  using own_mapped_view<Layout, Tensor>::own_mapped_view;
};

// A thread of an FFT holds many single values of one row or column. In a whole tile whose step is 1, they need no test
// and no address of their own.
template <class Layout, class Tensor>
inline constexpr bool holds_strip =
    Tensor::layout_type::form.step == at_run_time && !is_mapped<typename Tensor::layout_type> &&
    register_runs<Layout, Tensor>::length == 1 && Layout::size >= 4 &&
    (Tensor::layout_type::order == row_major ? Layout::row_values : Layout::col_values) == 1;

template <class Tensor>
MATHDX_DEVICE auto as_whole_with_unit_step(const Tensor& t) {
  constexpr layout_form form = [](layout_form whole) {
    whole.step = 1;
    whole.bounded = false;
    return whole;
  }(Tensor::layout_type::form);
  return with_layout(t, layout<form>(t.layout().ld, 1, {}, {}, t.layout().plane));
}

template <class Layout, class Tensor>
MATHDX_DEVICE bool has_whole_runs(const Tensor& t, int alignment = 1) {
  return is_whole(t) && has_runs<register_runs<Layout, Tensor>::length>(t, alignment);
}

template <text Role, class Tensor, class Fragment, bool Written>
constexpr bool check_counterpart() {
  using layout = typename Fragment::register_layout;
  using held = typename Fragment::value_type;
  if constexpr (check_storable<held>()) {
    return check_tile<Role, Tensor, extents{layout::rows, layout::cols}, format_in<held>, Written>();
  } else {
    return false;
  }
}

}  // namespace mathdx::detail
