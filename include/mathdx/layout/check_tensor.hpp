// Reports a wrong tensor at the user's line.
#pragma once

#include <mathdx/layout/tensor.hpp>

namespace mathdx::detail {

// In <mathdx/tile/ordered_tile.hpp>.
template <class T>
concept any_ordered_tile = requires { typename T::window_of_sums; };

template <text Role, class T>
constexpr bool check_tensor() {
  if constexpr (any_ordered_tile<T>) {
    misuse<"ordered", "%0 is a tile of an ordered view, which takes only store(tile, combine::ordered_add)",
           words<Role>, T>{};
  } else if constexpr (!any_tensor<T> && !std::is_same_v<T, refused_tensor>) {
    constexpr bool is_matrix = requires(const T& whole) { whole.batch(0); };
    misuse<
        "tensor", "%0 must be a tensor, not %1; use %2", words<Role>, T,
        std::conditional_t<is_matrix, words<"get_tile(matrix, dim, i, j)">, words<"make_tensor(pointer, layout)">>>{};
  }
  return any_tensor<T>;
}

// Whether T can stand for a `Shape` of values in `Kind`, and be written if it has to be.
template <text Role, class T, extents Shape, format Kind, bool Written = false>
constexpr bool check_tile() {
  if constexpr (!check_tensor<Role, T>()) {
    return false;
  } else if constexpr (T::rows != Shape.rows || T::cols != Shape.cols) {
    misuse<"shape", "%0 is %1x%2, but must be %3x%4", words<Role>, value<T::rows>, value<T::cols>, value<Shape.rows>,
           value<Shape.cols>>{};
    return false;
  } else if constexpr (format_stored<T>.complex != Kind.complex) {
    misuse<"value-type", "%0 holds %1, but must hold %2 values", words<Role>, typename T::value_type,
           std::conditional_t<Kind.complex, words<"complex">, words<"real">>>{};
    return false;
  } else if constexpr (Written && std::is_const_v<typename T::element_type>) {
    misuse<"const", "%0 is written, so it cannot hold %1", words<Role>, typename T::element_type>{};
    return false;
  } else {
    return true;
  }
}

// The same for an input of a product, whose loads need an address for each element.
template <text Role, class T, extents Shape, format Kind>
constexpr bool check_input_tile() {
  if constexpr (!check_tile<Role, T, Shape, Kind>()) {
    return false;
  } else if constexpr (is_mapped<typename T::layout_type>) {
    misuse<"view", "%0 is a tile of a view, which execute cannot read; copy it to shared memory first", words<Role>,
           T>{};
    return false;
  } else {
    return true;
  }
}

}  // namespace mathdx::detail
