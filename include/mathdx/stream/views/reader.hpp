// Reads a view's stored values, and its scales and zeros.
#pragma once

#include <mathdx/layout/view.hpp>

namespace mathdx::detail {

// The bits of the value that lies `offset` values into the matrix. A coded one is in the lowest.
template <class T>
MATHDX_DEVICE auto load_code(const raw_matrix& from, long long offset) {
  if constexpr (coded<T>) {
    const unsigned byte = load_aligned<std::uint8_t>(from.view.data + (offset >> (is_packed<T> ? 1 : 0)));
    return is_packed<T> ? byte >> (offset & 1) * 4 : byte;
  } else {
    constexpr bool is_planar = storage_of<T>::is_planar;
    const long long plane = is_planar ? (from.view.imaginary - from.view.data) / unit_bytes<T> : 0;
    return load_run<run<format_in<T>, 1>, is_planar>(from.view.data + offset * unit_bytes<T>, plane).values[0];
  }
}

template <class T, class Code>
MATHDX_DEVICE auto value_of_code(const Code& code) {
  if constexpr (coded<T>) {
    return decoded<T>(code);
  } else {
    return widen(code);
  }
}

template <class Wide>
struct scale_and_zero {
  Wide scale = 1, zero = 0;
};

// One batch of a view that is not empty, and whose stored matrix is not.
template <class View>
class view_reader {
  using scaling_type = typename View::scaling_type;

 public:
  using stored = std::remove_const_t<typename View::stored_type>;

  MATHDX_DEVICE view_reader(const view_state& view, int batch) : view_(view), batch_(batch) {}

  MATHDX_DEVICE const raw_matrix& matrix() const { return view_.stored; }

  // What does not exist is at the first element, so that it can be loaded with no branch.
  MATHDX_DEVICE stored_place locate(position at, extents end) const {
    const bool inside = is_below(at.row, end.rows) && is_below(at.col, end.cols);
    const stored_place found = View::maps_type::template locate<true>(view_, {at.row, at.col, inside}, batch_);
    return {found.exists ? found.row : 0, found.exists ? found.col : 0, found.exists};
  }

  MATHDX_DEVICE long long offset_of(stored_place at) const { return offset_in(view_.stored.view, at.row, at.col, batch_); }
  // The same where the arrangement is known.
  template <arrangement Order>
  MATHDX_DEVICE long long offset_of(stored_place at) const {
    const matrix_view<char>& m = view_.stored.view;
    const auto row = static_cast<unsigned>(at.row);
    const auto col = static_cast<unsigned>(at.col);
    return (m.batch_count == 1 ? 0 : batch_ * m.batch_stride) + (Order == row_major ? row * m.ld + col : col * m.ld + row);
  }

  template <class Wide, bool WithScale = true, bool WithZero = true>
  MATHDX_DEVICE scale_and_zero<Wide> factors_at(stored_place at) const {
    scale_and_zero<Wide> found;
    if constexpr (scaling_type::exists && WithScale) found.scale = factor<Wide, typename scaling_type::scale_type>(view_.scales, at);
    if constexpr (scaling_type::has_zeros && WithZero) found.zero = factor<Wide, typename scaling_type::zero_type>(view_.zeros, at);
    return found;
  }

 private:
  template <class Wide, class T>
  MATHDX_DEVICE Wide factor(const raw_matrix& from, stored_place at) const {
    const auto row = static_cast<int>(static_cast<unsigned>(at.row) / scaling_type::rows);
    const auto col = static_cast<int>(static_cast<unsigned>(at.col) / scaling_type::cols);
    return static_cast<Wide>(value_of_code<T>(load_code<T>(from, offset_in(from.view, row, col, batch_))));
  }

  const view_state& view_;
  int batch_;
};

}  // namespace mathdx::detail
