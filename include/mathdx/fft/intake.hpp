// Brings signals or spectra into an FFT's registers: from a tensor, or from registers in any layout.
#pragma once

#include <mathdx/fft/signal.hpp>
#include <mathdx/tile/load.hpp>

namespace mathdx::detail {

// What lies beyond the source's edge is zero.
template <class Plans, class Source, class Values>
MATHDX_DEVICE void take_in(Plans /*plans*/, const Source& source, Values& values) {
  using layout = typename Values::register_layout;
  using value = typename Values::value_type;
  using threads = typename layout::threads;
  const auto take = [&](int i, auto x) MATHDX_LAMBDA { values[i] = convert<value>(x); };
  if constexpr (!any_fragment<Source>) {
    settle_memory<threads>();
    if (layout::is_thread_active()) read_values<layout>(source, take);
    if constexpr (!Source::layout_type::global) threads::sync();
  } else {
    using from = typename Source::register_layout;
    if constexpr (from::tiles == layout::tiles) {
      MATHDX_UNROLL
      for (int i = 0; i < layout::size; ++i) take(i, fragment_of(source)[i]);
    } else {
      constexpr arrangement order = Plans::plan.order;
      constexpr int along = extents{layout::rows, layout::cols}.along(order);
      constexpr int ld = order == row_major ? Plans::plan.stride() * Plans::plan.value_bytes() / sizeof(value) : along;
      constexpr bool is_local = Plans::plan.bytes() == 0;
      value own[is_local ? layout::size : 1];
      const auto staged = make_tensor(is_local ? own : reinterpret_cast<value*>(memory_of_group<Plans>()),
                                      make_layout<layout::rows, layout::cols, order, is_local ? along : ld>());
      threads::sync();
      store_converted(source, staged);
      threads::sync();
      if (layout::is_thread_active()) read_values<layout>(staged, take);
      threads::sync();
    }
    const extents inside = inside_of(source);
    constexpr bool by_rows = Plans::plan.order == row_major;
    if (by_rows ? inside.cols < layout::cols : inside.rows < layout::rows) {
      for_each_value<layout, true>({}, [&](int i, int row, int col) MATHDX_LAMBDA {
        if (by_rows ? col >= inside.cols : row >= inside.rows) values[i] = value(0);
      });
    }
  }
}

}  // namespace mathdx::detail
