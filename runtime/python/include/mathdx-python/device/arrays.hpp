// Tensors over Numba's arrays. What the arrays' types do not tell, the kernel checks as it runs.
#pragma once

#include <mathdx/matmul/matmul.hpp>

// As with the language's own traps, the simulator reports the label.
#define MATHDX_REQUIRE(holds, label) \
  if (!(holds)) asm volatile("{ mathdx_" #label ": trap; }")

namespace mathdx::linked {

// `runs` of `length` consecutive elements, `stride` apart. An array that is not like that has no length.
template <class T>
struct array {
  T* data;
  long long length, runs, stride;

  MATHDX_DEVICE bool holds(long long elements) const {
    return (runs == 1 || stride == length) && length * runs >= elements;
  }
  // A matrix must have the layout's strides, since it is far likelier to be a mistake than mere memory.
  MATHDX_DEVICE bool holds_tile(int along, int across, long long ld) const {
    if (runs == 1 || length == 1) return holds((across - 1) * ld + along);
    return length >= along && runs >= across && (stride == ld || across == 1);
  }
};

MATHDX_DEVICE void require_shared(const void* data) {
  MATHDX_REQUIRE(__isShared(data), an_array_that_must_be_in_shared_memory_is_not);
}

template <int Alignment>
MATHDX_DEVICE void require_aligned(const void* data) {
  MATHDX_REQUIRE(reinterpret_cast<std::uintptr_t>(data) % Alignment == 0, an_array_is_less_aligned_than_it_must_be);
}

MATHDX_DEVICE void require_room(bool has_room) {
  MATHDX_REQUIRE(has_room, an_array_is_too_small_or_has_other_strides_than_its_layout);
}

template <class T, class Layout>
MATHDX_DEVICE auto tensor_in(T* data, const Layout& layout) {
  if constexpr (Layout::global) {
    MATHDX_REQUIRE(__isGlobal(data), an_array_that_must_be_in_global_memory_is_not);
  } else {
    require_shared(data);
  }
  require_aligned<detail::greater<int>(Layout::promised_alignment, sizeof(T))>(data);
  return make_tensor(data, layout);
}

template <class T, class Layout>
MATHDX_DEVICE auto tensor_in(const array<T>& memory, const Layout& layout) {
  const auto made = tensor_in(memory.data, layout);
  require_room(Layout::global ? memory.holds_tile(Layout::along, Layout::across, layout.ld)
                              : memory.holds(layout.cosize));
  return made;
}

// Where a tensor of that layout starts in the array.
template <class T, class Layout>
MATHDX_DEVICE T* start_in(const array<T>& memory, const Layout& layout) {
  if constexpr (detail::tile_layout<Layout>) {
    return tensor_in(memory, layout).data();
  } else {
    require_room(memory.holds(Layout::cosize));
    return memory.data;
  }
}

// Suggested layouts need more alignment than nvmath-python's programs give, so their `cosize` has room to find it.
template <class T, class Layout>
MATHDX_DEVICE T* aligned_start_in(const array<T>& memory, const Layout& layout) {
  require_shared(memory.data);
  char* const start = detail::aligned_up(memory.data, Layout::alignment);
  // For any start, so that an array which is too small fails wherever it lies.
  require_room(memory.holds(layout.cosize + Layout::alignment / sizeof(T)));
  return reinterpret_cast<T*>(start);
}

// `start` has come from one of the above.
template <class T, class Layout>
MATHDX_DEVICE auto tensor_at(void* start, const Layout& layout) {
  if constexpr (Layout::global) {
    __builtin_assume(__isGlobal(start));
  } else {
    __builtin_assume(__isShared(start));
  }
  return tensor<T, Layout>(static_cast<T*>(start), layout);
}

template <class T, class Layout>
MATHDX_DEVICE auto& fragment_at(void* start, const Layout& /*layout*/) {
  return *static_cast<fragment<T, Layout>*>(start);
}

}  // namespace mathdx::linked
