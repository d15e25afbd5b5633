// From a tensor to registers.
#pragma once

#include <mathdx/tile/triangle.hpp>

namespace mathdx::detail {

// Calls take(index, element) on the caller's runs. A load that is used under its own condition waits there, so where
// values have conditions, some loads go out before the first is used.
template <class Layout, bool Whole, int Length, class Tensor, class Take>
MATHDX_DEVICE void read_runs(const Tensor& t, extents valid, Take take) {
  using runs = register_runs<Layout, Tensor>;
  using read = run<format_stored<Tensor>, Length>;
  constexpr int bytes = format_stored<Tensor>.bytes();
  constexpr int together = Whole && Layout::size * bytes <= 320 ? Layout::size : 128 / bytes;
  const own_view<Layout, Tensor> own(t);
  const auto take_run = [&](int index, const read& values) MATHDX_LAMBDA {
    MATHDX_UNROLL
    for (int i = 0; i < Length; ++i) take(index + i * runs::stride, values.values[i]);
  };
  const auto for_each_run = [&](auto visit) MATHDX_LAMBDA {
    for_each_value<Layout, Whole, runs::order, Length>(valid, [&](int index, int, int) MATHDX_LAMBDA { visit(index); });
  };
  if constexpr (Whole ? !Layout::tiles.overhangs() : Layout::size > together || Layout::tiles.piece_ends != 0) {
    for_each_run([&](int index) MATHDX_LAMBDA { take_run(index, own.template read<Length>(index)); });
  } else {
    MATHDX_UNROLL
    for (int round = 0; round < ceil_div(Layout::size, together); ++round) {
      read held[together]{};
      for_each_run([&](int index) MATHDX_LAMBDA {
        if (index / together == round) held[index % together] = own.template read<Length>(index);
      });
      ptx::pin_memory();
      for_each_run([&](int index) MATHDX_LAMBDA {
        if (index / together == round) take_run(index, held[index % together]);
      });
    }
  }
}

// For a tensor that `has_whole_runs`.
template <class Layout, class Tensor, class Take>
MATHDX_DEVICE void read_whole_runs(const Tensor& t, Take take) {
  read_runs<Layout, true, register_runs<Layout, Tensor>::length>(t, {}, take);
}

// The same for any tensor. Beyond a window's edge the element is zero, or without `Zeros` is passed over.
template <class Layout, bool Zeros = true, class Tensor, class Take>
MATHDX_DEVICE void read_values(const Tensor& t, Take take, int alignment = 1) {
  constexpr bool bounded = Tensor::layout_type::bounded;
  if constexpr (meets_triangle<Layout, Tensor>) {
    if (crosses_diagonal<Layout>(t)) return read_triangle<Layout, Zeros>(t, take);
  }
  if constexpr (register_runs<Layout, Tensor>::length > 1) {
    if (has_whole_runs<Layout>(t, alignment)) return read_whole_runs<Layout>(t, take);
  }
  if constexpr (holds_strip<Layout, Tensor>) {
    if (is_whole(t) && t.layout().step == 1) return read_whole_runs<Layout>(as_whole_with_unit_step(t), take);
  }
  if constexpr (Zeros && bounded) {
    const own_view<Layout, Tensor> own(t);
    for_each_value<Layout, true>({}, [&](int index, int row, int col) MATHDX_LAMBDA {
      take(index, contains(t, row, col) ? own.template read<1>(index).values[0] : element<format_stored<Tensor>>{});
    });
  } else {
    read_runs<Layout, !bounded, 1>(t, t.layout().valid(), take);
  }
}

template <class Values, class Tensor>
MATHDX_DEVICE void load_fragment(const Tensor& from, Values& to, int alignment = 1) {
  using own_layout = typename Values::register_layout;
  using held = typename Values::value_type;
  if constexpr (check_counterpart<"the source", Tensor, Values, false>() && device_pass) {
    if (!own_layout::is_thread_active()) return;
    own_layout::finish_stores();
    read_values<own_layout>(from, [&](int i, auto x) MATHDX_LAMBDA { to[i] = convert<held>(x); }, alignment);
  }
}

}  // namespace mathdx::detail
