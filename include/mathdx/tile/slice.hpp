// Some of an accumulator's rows or columns, with the same calls.
#pragma once

#include <mathdx/tile/accumulator.hpp>

namespace mathdx {

namespace detail {

// The values of `Whole`, a fragment, from a row value and a column value on.
template <class Whole, class Layout, position First>
struct fragment_part {
  using value_type = typename Whole::value_type;
  using register_layout = Layout;
  static constexpr int first_row = First.row, first_col = First.col;

  Whole& whole;

  static constexpr int size() { return Layout::size; }
  MATHDX_DEVICE auto& operator[](int index) const {
    return whole[Whole::register_layout::index(first_row + Layout::row_value(index),
                                               first_col + Layout::col_value(index))];
  }
  MATHDX_DEVICE auto& operator()(int index) const { return (*this)[index]; }
  MATHDX_DEVICE void clear() const {
    for_each_index(*this, [&](int i) MATHDX_LAMBDA { (*this)[i] = zero_of<value_type>(); });
  }
};

template <class Layout, position First, class Values>
MATHDX_DEVICE auto part_of(Values& values) {
  if constexpr (requires { values.whole; }) {
    using whole = std::remove_reference_t<decltype(values.whole)>;
    using kept = std::conditional_t<std::is_const_v<Values>, const whole, whole>;
    return fragment_part<kept, Layout, position{Values::first_row + First.row, Values::first_col + First.col}>{
        values.whole};
  } else {
    return fragment_part<Values, Layout, First>{values};
  }
}

template <bool OfRows, int First, int Count, class Acc>
MATHDX_DEVICE auto slice(Acc&& acc) {
  using type = std::remove_cvref_t<Acc>;
  if constexpr (!any_accumulator<type>) {
    misuse<"fragment", "a slice is taken of an accumulator, not of %0", type>{};
    return acc;
  } else {
    using whole = typename type::register_layout;
    constexpr int extent = OfRows ? whole::rows : whole::cols;
    if constexpr (First < 0 || Count < 1 || Count > extent - First) {
      using which = std::conditional_t<whole::threads::has_forms, words<"the accumulator of one of the forms">,
                                       words<"the accumulator">>;
      misuse<"shape", "the slice takes %0 from %1 on, but %2 has %3", value<Count>, value<First>, which,
             value<extent>>{};
      // As wide as was asked, so that its uses draw no further errors.
      return slice<OfRows, 0, (Count < 1 || Count > extent ? extent : Count)>(static_cast<Acc&&>(acc));
    } else {
      constexpr axis along = OfRows ? whole::tiles.rows : whole::tiles.cols;
      constexpr axis cut = along.slice(First, Count);
      constexpr arrangement order = OfRows ? row_major : col_major;
      constexpr tiling tiles{OfRows ? cut : whole::tiles.rows, OfRows ? whole::tiles.cols : cut,
                             whole::tiles.is_transposed};
      using layout = typename whole::template with_tiles<tiles, position_in<order>(First, 0)>;
      using sum = typename type::value_type;
      const auto part =
          part_of<layout, position_in<order>(along.blocks_before(First) * along.run, 0)>(acc.get_results());
      const auto place =
          place_of(acc).template slice<position_in<order>(First, 0), extents{layout::rows, layout::cols}>();
      using place_type = std::remove_const_t<decltype(place)>;
      // A temporary that owns its values would leave the slice dangling.
      if constexpr (std::is_lvalue_reference_v<Acc> || requires { acc.get_results().whole; }) {
        return accumulator<sum, type::stored_format, layout, place_type, std::remove_const_t<decltype(part)>>(part,
                                                                                                              place);
      } else {
        return accumulator<sum, type::stored_format, layout, place_type>(converted<sum>(part), place);
      }
    }
  }
}

}  // namespace detail

// Both refer to the accumulator's own values, and keep its coordinates.
template <int First, int Count, class Acc>
MATHDX_OPERATION("slice")
MATHDX_DEVICE auto slice_rows(Acc&& acc) { return detail::slice<true, First, Count>(static_cast<Acc&&>(acc)); }

template <int First, int Count, class Acc>
MATHDX_OPERATION("slice")
MATHDX_DEVICE auto slice_cols(Acc&& acc) { return detail::slice<false, First, Count>(static_cast<Acc&&>(acc)); }

}  // namespace mathdx
