// From registers to a tensor.
#pragma once

#include <mathdx/tile/matrix_store.hpp>
#include <mathdx/tile/triangle.hpp>

namespace mathdx::detail {

// Whether the tensor has a way of its own for such a store from this layout.
template <combiner How, class Layout, class Tensor>
constexpr bool is_staged() {
  if constexpr (requires { typename Tensor::staging_for_stores; }) return Tensor::template stages_store<Layout, How>;
  return false;
}

// Waits for earlier stores that could land after this one. Gives whether the caller has values.
template <class Layout, class Tensor>
MATHDX_DEVICE bool begin_store(const Tensor& to) {
  Layout::threads::require_threads();
  if (!Layout::is_thread_active()) return false;
  if constexpr (requires { typename Tensor::staging_for_stores; }) {
    if (to.may_be_in_flight()) Layout::finish_stores();
  } else {
    Layout::finish_stores();
  }
  return true;
}

// Writes value_at(index) to each element of the tile.
template <class Layout, class Tensor, class Value>
MATHDX_DEVICE void write_values(const Tensor& t, Value value_at, int alignment = 1) {
  using runs = register_runs<Layout, Tensor>;
  if constexpr (is_staged<combiner::replace, Layout, Tensor>()) {
    return t.template store<Layout>(value_at);
  } else {
    if constexpr (meets_triangle<Layout, Tensor>) {
      if (crosses_diagonal<Layout>(t)) return write_triangle<Layout>(t, value_at);
    }
    const own_view<Layout, Tensor> own(t);
    if constexpr (stores_matrices<Layout, Tensor>()) {
      return write_matrices<Layout>(t, value_at);
    } else if constexpr (spreads_pairs<Layout, Tensor>) {
      return write_for_other_lanes<Layout>(t, value_at);
    } else if constexpr (trades_pairs<Layout, Tensor>) {
      constexpr bool cuts_rows = Tensor::layout_type::order == row_major && Tensor::layout_type::linear;
      const bool has_all = cuts_rows ? t.layout().valid().cols == Tensor::cols : is_whole(t);
      if (has_all && has_runs<traded_run<Tensor>>(t, alignment)) return write_for_other_lanes<Layout>(t, value_at);
    } else if constexpr (holds_strip<Layout, Tensor>) {
      if (is_whole(t) && t.layout().step == 1) return write_values<Layout>(as_whole_with_unit_step(t), value_at);
    } else if constexpr (runs::length > 1) {
      if (is_whole(t) && has_runs<runs::length>(t, alignment)) {
        return for_each_value<Layout, true, runs::order, runs::length>({}, [&](int index, int, int) MATHDX_LAMBDA {
          own.template write<runs::length>(index,
                                           [&](int i) MATHDX_LAMBDA { return value_at(index + i * runs::stride); });
        });
      }
    }
    for_each_value<Layout, !Tensor::layout_type::bounded>(t.layout().valid(), [&](int index, int, int) MATHDX_LAMBDA {
      own.template write<1>(index, [&](int) MATHDX_LAMBDA { return value_at(index); });
    });
  }
}

template <class Values, class Tensor>
MATHDX_DEVICE void store_fragment(const Values& from, const Tensor& to, int alignment = 1) {
  using own_layout = typename Values::register_layout;
  if constexpr (check_counterpart<"the destination", Tensor, Values, true>() && device_pass) {
    if (!begin_store<own_layout>(to)) return;
    write_values<own_layout>(to, [&](int i) MATHDX_LAMBDA { return from[i]; }, alignment);
  }
}

}  // namespace mathdx::detail
