// A pointer with a layout, and views of it.
#pragma once

#include <cstdint>

#include <mathdx/layout/plain.hpp>
#include <mathdx/layout/swizzled.hpp>
#include <mathdx/numeric/convert.hpp>

namespace mathdx {
namespace detail {

// Stands for an element that may be outside its matrix, or seen conjugated.
template <class T, bool Conjugated>
class element_reference {
 public:
  using referenced_type = std::remove_const_t<T>;

  constexpr explicit element_reference(T* address) : address_(address) {}
  constexpr element_reference(const element_reference&) = default;

  template <storable U>
  MATHDX_HOST_DEVICE operator U() const {
    return convert<U>(read());
  }
  // Arithmetic needs a conversion that is not a template.
  MATHDX_HOST_DEVICE operator referenced_type() const { return convert<referenced_type>(read()); }

  // NOLINTBEGIN(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment): assigns the element.
  template <class U>
  MATHDX_HOST_DEVICE const element_reference& operator=(const U& value) const {
    if (address_) store_aligned(address_, conjugated_if<Conjugated>(narrow<format_in<T>>(value)));
    return *this;
  }
  MATHDX_HOST_DEVICE const element_reference& operator=(const element_reference& other) const {
    return *this = static_cast<referenced_type>(other);
  }
  // NOLINTEND(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment)

  // clang-format off
  template <class U> MATHDX_HOST_DEVICE const element_reference& operator+=(const U& x) const { return *this = widen(*this) + widen(x); }
  template <class U> MATHDX_HOST_DEVICE const element_reference& operator-=(const U& x) const { return *this = widen(*this) - widen(x); }
  template <class U> MATHDX_HOST_DEVICE const element_reference& operator*=(const U& x) const { return *this = widen(*this) * widen(x); }
  // clang-format on

 private:
  using stored = element<format_in<T>>;
  MATHDX_HOST_DEVICE stored read() const {
    return conjugated_if<Conjugated>(address_ ? load_aligned<stored>(address_) : stored{});
  }

  T* address_;
};

}  // namespace detail

template <class T, class Layout, bool Conjugated = false>
class MATHDX_KIND("tensor") tensor {
 public:
  using value_type = std::remove_const_t<T>;
  using element_type = T;
  using layout_type = Layout;
  static constexpr int rows = Layout::rows, cols = Layout::cols;
  static constexpr bool conjugated = Conjugated;

  constexpr tensor(T* data, Layout layout) : data_(data), layout_(layout) {}

  constexpr T* data() const { return data_; }
  constexpr Layout layout() const { return layout_; }

  MATHDX_HOST_DEVICE decltype(auto) operator()(int row, int col) const {
    if constexpr (Layout::bounded || Conjugated) {
      const detail::extents valid = layout_.valid();
      const bool inside = row >= 0 && row < valid.rows && col >= 0 && col < valid.cols;
      return detail::element_reference<T, Conjugated>(inside ? data_ + layout_(row, col) : nullptr);
    } else {
      return data_[layout_(row, col)];
    }
  }

 private:
  T* data_;
  [[no_unique_address]] Layout layout_;
};

namespace detail {

template <class T>
concept any_tensor = requires { typename T::layout_type; } && tile_layout<typename T::layout_type>;

template <class Tensor>
inline constexpr format format_stored = format_in<typename Tensor::value_type>;

#ifdef __CUDACC__
MATHDX_DEVICE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}
#endif

// Counts in bytes, because CUDA's half types may be incomplete.
template <class T>
MATHDX_HOST_DEVICE T* advanced(T* pointer, auto elements) {
  using byte = std::conditional_t<std::is_const_v<T>, const char, char>;
  constexpr int bytes = format_in<T>.bytes();
  return reinterpret_cast<T*>(reinterpret_cast<byte*>(pointer) + elements * bytes);
}

// Of the first of `Run` elements that one access moves.
template <int Run = 1, class Tensor>
MATHDX_HOST_DEVICE auto* address_of(const Tensor& t, int row, int col) {
  if constexpr (Run > 1 && Tensor::layout_type::bounded) {
    return advanced(t.data(), t.layout().in_run(row, col));
  } else {
    return advanced(t.data(), t.layout()(row, col));
  }
}

// The same layout from (row, col) on, which in a swizzled one must be on whole periods.
template <class Tensor>
MATHDX_HOST_DEVICE auto shifted(const Tensor& t, int row, int col) {
  using moved = tensor<typename Tensor::element_type, typename Tensor::layout_type, Tensor::conjugated>;
  auto layout = t.layout();
  if constexpr (Tensor::layout_type::bounded) layout.inside = {layout.inside.rows - row, layout.inside.cols - col};
  return moved(address_of(t, row, col), layout);
}

// How many elements along the tensor's order one access can always move.
template <class Tensor>
inline constexpr int static_run = clamped(Tensor::layout_type::promised_alignment / format_stored<Tensor>.bytes(), 1,
                                          Tensor::layout_type::static_run);

// The most that one access might move, given at most `limit` in a row.
template <class Tensor>
constexpr int longest_run(int limit) {
  int length = power_of_two_in(limit, max_vector_bytes / format_stored<Tensor>.bytes());
  while (!Tensor::layout_type::may_have_runs(length)) length /= 2;
  return length;
}

// Whether one access can move `Run` elements. `alignment` is the user's promise about the pointer.
template <int Run, class Tensor>
MATHDX_HOST_DEVICE bool has_runs(const Tensor& t, int alignment = 1) {
  constexpr int bytes = Run * format_stored<Tensor>.bytes();
  constexpr int promised = Tensor::layout_type::promised_alignment;
  if (Run == 1) return true;
  return t.layout().has_runs(Run) &&
         (greater(promised, alignment) >= bytes || reinterpret_cast<std::uintptr_t>(t.data()) % bytes == 0);
}

// `Count` elements from (row, col) along the tensor's order, with no test of its edge.
template <int Count, class Tensor>
MATHDX_HOST_DEVICE auto read_run(const Tensor& t, int row, int col) {
  auto values = load_aligned<run<format_stored<Tensor>, Count>>(address_of<Count>(t, row, col));
  if constexpr (Tensor::conjugated) {
    MATHDX_UNROLL
    for (int i = 0; i < Count; ++i) values.values[i] = conjugated_if<true>(values.values[i]);
  }
  return values;
}

template <int Count, class Tensor, class F>
MATHDX_HOST_DEVICE void write_run(const Tensor& t, int row, int col, F value_at) {
  auto values = narrow_run<format_stored<Tensor>, Count>(value_at);
  if constexpr (Tensor::conjugated) {
    MATHDX_UNROLL
    for (int i = 0; i < Count; ++i) values.values[i] = conjugated_if<true>(values.values[i]);
  }
  store_aligned(address_of<Count>(t, row, col), values);
}

template <class Tensor>
MATHDX_HOST_DEVICE bool contains(const Tensor& t, int row, int col) {
  return !Tensor::layout_type::bounded || (row < t.layout().valid().rows && col < t.layout().valid().cols);
}

template <class Tensor>
MATHDX_HOST_DEVICE bool is_whole(const Tensor& t) {
  return contains(t, Tensor::rows - 1, Tensor::cols - 1);
}

// Zero beyond the edge of a window.
template <class Tensor>
MATHDX_HOST_DEVICE element<format_stored<Tensor>> read_element(const Tensor& t, int row, int col) {
  if (!contains(t, row, col)) return {};
  return read_run<1>(t, row, col).values[0];
}

template <class Tensor, class Value>
MATHDX_HOST_DEVICE void write_element(const Tensor& t, int row, int col, const Value& value) {
  if (contains(t, row, col)) write_run<1>(t, row, col, [&](int) MATHDX_LAMBDA { return value; });
}

// Stands in for a tensor after an error, and draws no further ones. No program that holds one compiles.
struct refused_tensor {
  constexpr float* data() const { return nullptr; }
  constexpr float& operator()(int row, int col) const { return data()[row + col]; }
};

template <text Role, class T>
constexpr bool check_tensor() {
  if constexpr (!any_tensor<T> && !std::is_same_v<T, refused_tensor>) {
    misuse<"tensor", "%0 must be a tensor, not %1; use make_tensor(pointer, layout)", words<Role>, T>{};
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

template <class T, class Layout>
MATHDX_HOST_DEVICE void check_placement([[maybe_unused]] T* pointer, [[maybe_unused]] const Layout& layout) {
#ifdef __CUDA_ARCH__
  if constexpr (is_swizzled<Layout>) {
    if (!__isShared(pointer) || shared_address(pointer) % Layout::alignment != 0) ptx::trap_operand_misplaced();
  } else if constexpr (!Layout::bounded) {
    if (Layout::lines > 1 && layout.ld < Layout::line_length) ptx::trap_leading_dimension();
  }
#endif
}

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
    return tensor<typename Tensor::element_type, decltype(t.layout().transposed()), conjugated>(
        t.data(), t.layout().transposed());
  }
}

}  // namespace detail

template <class T, class Layout>
MATHDX_OPERATION("make_tensor")
MATHDX_HOST_DEVICE auto make_tensor(T* pointer, Layout layout) {
  if constexpr (!detail::tile_layout<Layout>) {
    detail::misuse<"tensor", "%0 is not the layout of a tensor; use one such as mm.get_layout_gmem_a()", Layout>{};
    return detail::refused_tensor{};
  } else if constexpr (detail::check_storable<T>()) {
    detail::check_placement(pointer, layout);
    return tensor<T, Layout>(pointer, layout);
  } else {
    // After the error, a usable tensor keeps later lines quiet.
    return tensor<float, Layout>(nullptr, layout);
  }
}

template <class Tensor>
MATHDX_OPERATION("transpose_view")
MATHDX_HOST_DEVICE auto transpose_view(const Tensor& t) { return detail::transposed_tensor<false>(t); }

template <class Tensor>
MATHDX_OPERATION("conj_transpose_view")
MATHDX_HOST_DEVICE auto conj_transpose_view(const Tensor& t) { return detail::transposed_tensor<true>(t); }

}  // namespace mathdx
