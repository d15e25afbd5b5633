// Moves values between registers and a tensor where either has only a triangle. Tiles that lie wholly in it take the
// usual paths.
#pragma once

#include <mathdx/layout/triangle.hpp>
#include <mathdx/tile/own_values.hpp>
#include <mathdx/tile/place.hpp>

namespace mathdx::detail {

template <class Layout, class Tensor>
inline constexpr bool meets_triangle = Layout::triangle != matrix_part::whole || has_triangle<Tensor>;

// Those of an accumulator, which knows its place.
template <class Layout, class Place>
MATHDX_DEVICE diagonals diagonals_at(const Place& place) {
  if constexpr (Layout::triangle == matrix_part::whole) {
    return {};
  } else {
    return diagonals::of(Layout::triangle, place.located().origin());
  }
}

// In a pipeline the tensor's own place counts, and else the tile that the pipeline is at.
template <class Layout, class Tensor>
MATHDX_DEVICE diagonals moved_diagonals(const Tensor& t) {
  constexpr int pipeline = Layout::triangle_pipeline;
  if constexpr (pipeline < 0) {
    return diagonals::of(Layout::triangle, {Layout::triangle_shift, 0}) & diagonals_of(t);
  } else if constexpr (has_triangle<Tensor>) {
    return t.kept;
  } else {
    const int4 at = current_tile<Layout::grouping.block_warps, pipeline>::read();
    return diagonals::of(Layout::triangle, {at.x + Layout::triangle_shift, at.y});
  }
}

// The tensor as an accumulator or a fragment moves values to and from it. A pipeline may have left the former's tile.
template <class Holder, class Tensor>
MATHDX_DEVICE decltype(auto) placed_like(const Holder& holder, const Tensor& t) {
  using layout = typename Holder::register_layout;
  if constexpr (layout::triangle_pipeline >= 0 && any_accumulator<Holder> && any_tensor<Tensor> &&
                !has_triangle<Tensor>) {
    using plain = tensor<typename Tensor::element_type, typename Tensor::layout_type, Tensor::conjugated>;
    return triangle_tensor<plain>(t, diagonals_at<layout>(place_of(holder)));
  } else {
    return t;
  }
}

// Whether the caller's value of an index is among them. Each test compares a constant with one register.
template <class Layout, bool Tests = true>
MATHDX_DEVICE auto own_values_among(diagonals kept) {
  const diagonals own = Tests ? kept.from(Layout::template origin<true>()) : diagonals{};
  return [own](int index) MATHDX_LAMBDA { return own.has(Layout::offset(index).row, Layout::offset(index).col); };
}

template <class Layout, class Tensor>
MATHDX_DEVICE bool crosses_diagonal(const Tensor& t) {
  return !moved_diagonals<Layout>(t).has_all(t.layout().valid());
}

template <class Layout, class Tensor, class Value>
MATHDX_DEVICE void write_triangle(const Tensor& t, Value value_at) {
  const auto is_kept = own_values_among<Layout>(moved_diagonals<Layout>(t));
  const own_view<Layout, Tensor> own(t);
  for_each_value<Layout, !Tensor::layout_type::bounded>(t.layout().valid(), [&](int index, int, int) MATHDX_LAMBDA {
    if (is_kept(index)) own.template write<1>(index, [&](int) MATHDX_LAMBDA { return value_at(index); });
  });
}

// Calls take(index, element). Outside the triangle the element is zero, or without `Zeros` is passed over.
template <class Layout, bool Zeros, class Tensor, class Take>
MATHDX_DEVICE void read_triangle(const Tensor& t, Take take) {
  const auto is_kept = own_values_among<Layout>(moved_diagonals<Layout>(t));
  const own_view<Layout, Tensor> own(t);
  constexpr bool visits_all = Zeros || !Tensor::layout_type::bounded;
  for_each_value<Layout, visits_all>(t.layout().valid(), [&](int index, int row, int col) MATHDX_LAMBDA {
    const bool inside = is_kept(index) && (!Zeros || contains(t, row, col));
    if (Zeros || inside) take(index, inside ? own.template read<1>(index).values[0] : element<format_stored<Tensor>>{});
  });
}

}  // namespace mathdx::detail
