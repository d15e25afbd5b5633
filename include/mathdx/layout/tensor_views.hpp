// The same elements transposed, cut or reshaped. Nothing moves.
#pragma once

#include <mathdx/layout/access.hpp>
#include <mathdx/layout/check_tensor.hpp>

namespace mathdx {

namespace detail {

template <bool Conjugate, class Tensor>
MATHDX_HOST_DEVICE auto transposed_tensor(const Tensor& t) {
  if constexpr (!check_tensor<"the argument of a view", Tensor>()) {
    return refused_tensor{};
  } else if constexpr (Conjugate && format_stored<Tensor>.complex && !is_floating(format_stored<Tensor>.part)) {
    misuse<"conjugate", "%0 cannot hold every conjugate; use transpose_view, and give the product the key 'conjugate'",
           typename Tensor::value_type>{};
    return refused_tensor{};
  } else {
    constexpr bool conjugated = format_stored<Tensor>.complex && Tensor::conjugated != Conjugate;
    tensor<typename Tensor::element_type, decltype(t.layout().transposed()), conjugated, Tensor::queued> turned(
        unread_data(t), t.layout().transposed(), mark_of(t));
    set_edge(turned, edge_of(t).transposed());
    return turned;
  }
}

template <class Tensor, class Layout>
MATHDX_HOST_DEVICE auto with_layout(const Tensor& t, Layout other, long long distance = 0) {
  return tensor<typename Tensor::element_type, Layout, Tensor::conjugated, Tensor::queued>(
      advanced(unread_data(t), distance), other, mark_of(t));
}

template <class T, class Imaginary>
constexpr bool check_planes() {
  if constexpr (format_in<T>.complex) {
    misuse<"value-type", "planar_view takes the real parts, but these are %0", T>{};
    return false;
  } else if constexpr (!std::is_same_v<const T, const Imaginary> ||
                       (std::is_const_v<Imaginary> && !std::is_const_v<T>)) {
    misuse<"value-type", "the real parts are %0, so the imaginary ones cannot be %1", T, Imaginary>{};
    return false;
  } else {
    return true;
  }
}

// In elements.
template <class T>
MATHDX_HOST_DEVICE long long distance_between(const T* first, const T* second) {
  const auto bytes = reinterpret_cast<std::intptr_t>(second) - reinterpret_cast<std::intptr_t>(first);
  return bytes >> __builtin_ctz(unit_bytes<T>);
}

template <class Tensor>
MATHDX_HOST_DEVICE auto with_plane(const Tensor& real, long long distance) {
  const auto made = tensor<typename Tensor::element_type, decltype(real.layout().with_plane(0)), Tensor::conjugated>(
      real.data(), real.layout().with_plane(distance));
  set_edge(made, edge_of(real));
  return made;
}

}  // namespace detail

// Complex values from a tensor of their real parts, and imaginary parts that lie in the same way in the same memory.
template <detail::any_tensor Tensor, class Imaginary>
MATHDX_OPERATION("planar_view")
MATHDX_HOST_DEVICE auto planar_view(const Tensor& real, Imaginary* imaginary) {
  using stored =
      std::conditional_t<Tensor::layout_type::planar, typename Tensor::value_type, typename Tensor::element_type>;
  if constexpr (detail::check_planes<stored, Imaginary>()) {
#ifdef __CUDA_ARCH__
    if (__isShared(real.data()) != __isShared(imaginary) || __isGlobal(real.data()) != __isGlobal(imaginary))
      detail::ptx::trap_operand_misplaced();
#endif
    return detail::with_plane(real, detail::distance_between<std::remove_const_t<Imaginary>>(real.data(), imaginary));
  } else {
    return detail::refused_tensor{};
  }
}

template <class Tensor>
MATHDX_OPERATION("transpose_view")
MATHDX_HOST_DEVICE auto transpose_view(const Tensor& t) { return detail::transposed_tensor<false>(t); }

template <class Tensor>
MATHDX_OPERATION("conj_transpose_view")
MATHDX_HOST_DEVICE auto conj_transpose_view(const Tensor& t) { return detail::transposed_tensor<true>(t); }

// Tile (i, j) of a tensor. If such tiles do not divide it, the last ones read zero and drop writes beyond it.
template <detail::any_tensor Tensor, int Rows, int Cols, arrangement Order>
MATHDX_OPERATION("tensor_tile")
MATHDX_HOST_DEVICE auto get_tile(const Tensor& t, detail::tile_dim<Rows, Cols, Order> /*dim*/, int i, int j) {
  using namespace detail;
  const position first{i * Rows, j * Cols};
  const auto piece = t.layout().template cut<Rows, Cols, unit_bytes<typename Tensor::element_type>>(first);
  constexpr bool moves = !decltype(piece)::form.has_corner();
  const auto made = with_layout(t, piece, moves ? t.layout().distance(first.row, first.col) : 0);
  // Counted from the far end, so that a tensor with no edge gives a constant.
  const auto lost = [](unsigned outside, int after, unsigned most) {
    return lesser(outside - lesser(outside, static_cast<unsigned>(greater(after, 0))), most);
  };
  set_edge(made, {lost(edge_of(t).rows, Tensor::rows - first.row - Rows, Rows),
                  lost(edge_of(t).cols, Tensor::cols - first.col - Cols, Cols)});
  return made;
}

// The elements, counted in the tensor's own arrangement, as `Rows` by `Cols`.
template <int Rows, int Cols, class Tensor>
MATHDX_OPERATION("reshape_view")
MATHDX_HOST_DEVICE auto reshape_view(const Tensor& t) {
  using namespace detail;
  if constexpr (!check_tensor<"the argument of a view", Tensor>()) {
    return refused_tensor{};
  } else if constexpr (Rows < 1 || static_cast<long long>(Rows) * Cols != Tensor::layout_type::size) {
    misuse<"shape", "the tensor has %0 elements, which do not make %1x%2", value<Tensor::layout_type::size>,
           value<Rows>, value<Cols>>{};
    return refused_tensor{};
  } else if constexpr (Tensor::layout_type::bounded || Tensor::layout_type::form.has_corner()) {
    misuse<"shape",
           "a tile that has an edge, or starts inside a swizzle, cannot be reshaped; reshape first and cut then",
           Tensor>{};
    return refused_tensor{};
  } else {
    return with_layout(t, t.layout().template reshaped<Rows, Cols>());
  }
}

// The same tensor, with whatever a copy filled with zeros counted as data.
template <class Tensor>
MATHDX_OPERATION("padded_view")
MATHDX_HOST_DEVICE auto padded_view(const Tensor& t) {
  if constexpr (detail::check_tensor<"the argument of a view", Tensor>()) {
    return detail::with_layout(t, t.layout());
  } else {
    return detail::refused_tensor{};
  }
}

}  // namespace mathdx
