// Applies a user's function to each of a thread's sums, beside the matching values of other operands.
#pragma once

#include <mathdx/block/place.hpp>
#include <mathdx/block/transfer.hpp>
#include <mathdx/block/vector.hpp>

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

// A function from an index to the operand's value there. A tensor is read ahead, so that its loads overlap.
template <class Layout, class Other>
MATHDX_DEVICE auto by_index(const Other& other) {
  if constexpr (any_vector<Other>) {
    return [&](int index) MATHDX_LAMBDA { return other[Other::template index_for<Layout>(index)]; };
  } else if constexpr (any_fragment<Other>) {
    return [&](int index) MATHDX_LAMBDA { return fragment_of(other)[index]; };
  } else {
    using stored = typename Other::value_type;
    run<format_in<stored>, Layout::size> read{};
    Layout::threads::finish_stores();
    read_values<Layout>(other, [&](int index, auto x) MATHDX_LAMBDA { read.values[index] = x; });
    return [read](int index) MATHDX_LAMBDA { return same_bits<stored>(read.values[index]); };
  }
}

template <class T, class Layout, class Place, class F, class... Readers>
MATHDX_DEVICE void transform_with(fragment<T, Layout>& values, const Place& place, F& f, const Readers&... others) {
  constexpr bool plain = requires { as_element(f(values[0], others(0)...)); };
  if constexpr (!plain && !requires { as_element(f(values[0], others(0)..., 0, 0)); }) {
    misuse<"transform",
           "the function must take a %0 and %1 more values, with or without (int row, int col), and return a number", T,
           value<sizeof...(Readers)>>{};
  } else if constexpr (device_pass) {
    const auto visit = [&](int i, [[maybe_unused]] int row, [[maybe_unused]] int col) MATHDX_LAMBDA {
      if constexpr (plain) {
        values[i] = convert<T>(f(values[i], others(i)...));
      } else {
        values[i] = convert<T>(f(values[i], others(i)..., place.origin().row + row, place.origin().col + col));
      }
    };
    if (place.is_whole()) {
      for_each_value<Layout, true>({}, visit);
    } else if constexpr (Place::bounded) {
      for_each_value<Layout, false>(place.valid(), visit);
    }
  }
}

template <class T, class Layout, class Place, class F, class... Others>
MATHDX_DEVICE void transform_values(fragment<T, Layout>& values, const Place& place, F& f, const Others&... others) {
  if constexpr ((check_other<Others, fragment<T, Layout>>() && ...)) {
    if (Layout::is_thread_active()) transform_with(values, place, f, by_index<Layout>(others)...);
  }
}

}  // namespace mathdx::detail
