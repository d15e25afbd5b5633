// Applies a user's function to each of a thread's sums, beside the matching values of other operands.
#pragma once

#include <mathdx/tile/place.hpp>
#include <mathdx/tile/transfer.hpp>
#include <mathdx/tile/vector.hpp>

namespace mathdx::detail {

template <class Other, class Fragment>
constexpr bool check_other() {
  using layout = typename Fragment::register_layout;
  if constexpr (any_vector<Other>) {
    return check_vector_of<Other, layout>();
  } else if constexpr (any_fragment<Other>) {
    return check_fragment_of<"the other operand of transform", Other, layout>();
  } else if constexpr (any_tensor<Other>) {
    return check_tile<"the other operand of transform", Other, extents{layout::rows, layout::cols},
                      format_stored<Other>>();
  } else {
    misuse<"transform", "transform takes accumulators, vectors and tensors after its function, not %0", Other>{};
    return false;
  }
}

template <class Layout, class Other>
MATHDX_DEVICE bool is_read_ahead(const Other& other) {
  if constexpr (any_tensor<Other>) return has_whole_runs<Layout>(other);
  return true;
}

// A function from a sum's index and position to the operand's value there. With `Ahead`, a tensor is read at once and
// in runs, so that its loads overlap. Element by element, that would take too many registers.
template <class Layout, bool Ahead, class Other>
MATHDX_DEVICE auto reader_of(const Other& other) {
  using stored = typename Other::value_type;
  if constexpr (any_vector<Other>) {
    return [&](int index, int, int) MATHDX_LAMBDA { return other[Other::template index_for<Layout>(index)]; };
  } else if constexpr (any_fragment<Other>) {
    return [&](int index, int, int) MATHDX_LAMBDA { return fragment_of(other)[index]; };
  } else if constexpr (Ahead) {
    run<format_in<stored>, Layout::size> read{};
    read_whole_runs<Layout>(other, [&](int index, auto x) MATHDX_LAMBDA { read.values[index] = x; });
    return [read](int index, int, int) MATHDX_LAMBDA { return same_bits<stored>(read.values[index]); };
  } else {
    return [&other, own = own_view<Layout, Other>(other)](int, int row, int col) MATHDX_LAMBDA {
      return same_bits<stored>(contains(other, row, col) ? own.template read<1>(row, col).values[0]
                                                         : element<format_in<stored>>{});
    };
  }
}

template <bool Whole, bool Plain, class T, class Layout, class Place, class F, class... Readers>
MATHDX_DEVICE void transform_with(fragment<T, Layout>& values, const Place& place, F& f, const Readers&... others) {
  for_each_value<Layout, Whole>(place.valid(), [&](int i, int row, int col) MATHDX_LAMBDA {
    if constexpr (Plain) {
      values[i] = convert<T>(f(values[i], others(i, row, col)...));
    } else {
      values[i] = convert<T>(f(values[i], others(i, row, col)..., place.origin().row + row, place.origin().col + col));
    }
  });
}

template <class T, class Layout, class Place, class F, class... Others>
MATHDX_DEVICE void transform_values(fragment<T, Layout>& values, const Place& place, F& f, const Others&... others) {
  if constexpr ((check_other<Others, fragment<T, Layout>>() && ...)) {
    constexpr bool plain = requires(typename Others::value_type... more) { as_element(f(values[0], more...)); };
    constexpr bool has_tensor = (any_tensor<Others> || ...);
    if constexpr (!plain &&
                  !requires(typename Others::value_type... more) { as_element(f(values[0], more..., 0, 0)); }) {
      misuse<"transform",
             "the function must take a %0 and %1 more values, with or without (int row, int col), and return a number",
             T, value<sizeof...(Others)>>{};
    } else if constexpr (device_pass) {
      if (!Layout::is_thread_active()) return;
      if constexpr (has_tensor) Layout::threads::finish_stores();
      if (place.is_whole() && (is_read_ahead<Layout>(others) && ...)) {
        transform_with<true, plain>(values, place, f, reader_of<Layout, true>(others)...);
      } else if constexpr (Place::bounded || has_tensor) {
        transform_with<!Place::bounded, plain>(values, place, f, reader_of<Layout, false>(others)...);
      }
    }
  }
}

}  // namespace mathdx::detail
