// Tensors over Numba's arrays. What the arrays' types do not tell, the kernel checks as it runs.
#pragma once

#include <mathdx/matmul/matmul.hpp>

// As with the language's own traps, the simulator reports the label.
#define MATHDX_REQUIRE(holds, label)              \
  if (__builtin_expect(!(holds), false)) {        \
    asm volatile("{ mathdx_" #label ": trap; }"); \
    __builtin_unreachable();                      \
  }

namespace mathdx::linked {

// An array of any shape but a matrix's. One with gaps has no elements.
template <class T>
struct flat_array {
  T* data;
  long long size;

  MATHDX_DEVICE bool holds(long long elements) const { return size >= elements; }
  template <class Layout>
  MATHDX_DEVICE bool holds_tile(const Layout& layout, bool is_flipped) const {
    return !is_flipped && (layout.ld >= Layout::along || Layout::across == 1) && holds(layout.cosize);
  }
};

// Strides are in bytes.
template <class T>
struct matrix_array {
  T* data;
  long long rows, cols, row_stride, col_stride;

  MATHDX_DEVICE bool holds(long long elements) const {
    const auto is_packed = [](long long length, long long step, long long runs, long long stride) MATHDX_LAMBDA {
      return (length == 1 || step == bytes) && (runs == 1 || stride == length * bytes);
    };
    return (is_packed(cols, col_stride, rows, row_stride) || is_packed(rows, row_stride, cols, col_stride)) &&
           rows * cols >= elements;
  }

  // Its strides must be the tile's, since a matrix with others is far likelier to be a mistake than to be meant as mere
  // memory. A flipped one has the shape of the tile's transpose, as C's array of a column-major matrix does.
  template <class Layout>
  MATHDX_DEVICE bool holds_tile(const Layout& layout, bool is_flipped) const {
    constexpr int along = Layout::along, across = Layout::across;
    const bool by_rows = (Layout::order == row_major) != is_flipped;
    const long long step = by_rows ? col_stride : row_stride, stride = by_rows ? row_stride : col_stride;
    const long long wrong_step = along == 1 ? 0 : step ^ bytes;
    const long long wrong_stride = across == 1 ? 0 : (stride ^ layout.ld * bytes) | (layout.ld - along) >> 63;
    // NVVM repeats comparisons in each round of a loop, which costs a tenth of a GEMM's speed, but hoists this count.
    const long long out_of_reach = static_cast<long long>(__popcll(wrong_step | wrong_stride)) << 48;
    return ((by_rows ? rows : cols) >= across + out_of_reach) & ((by_rows ? cols : rows) >= along);
  }

 private:
  static constexpr long long bytes = sizeof(T);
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

// What holds_tile said of a global tensor. It is tested where the tensor is used, and so can follow a copy's loads.
struct verdict {
  long long fits, fits_flipped;

  MATHDX_DEVICE void require() const {
    if (__builtin_expect(fits != 0, true)) return;
    asm volatile("");  // or both would be worked out each time
    require_room(fits_flipped != 0);
  }
};

// In a plain layout of shared memory.
template <class T, class Layout>
MATHDX_DEVICE auto tensor_in(T* data, const Layout& layout) {
  require_shared(data);
  require_aligned<detail::greater<int>(Layout::promised_alignment, sizeof(T))>(data);
  return make_tensor(data, layout);
}

template <class Array, class Layout>
  requires std::is_class_v<Array>
MATHDX_DEVICE auto tensor_in(const Array& memory, const Layout& layout) {
  require_room(memory.holds(layout.cosize));
  return tensor_in(memory.data, layout);
}

// Where a tensor of that layout starts in the array.
template <class Array, class Layout>
MATHDX_DEVICE void* start_in(const Array& memory, const Layout& layout) {
  if constexpr (!detail::tile_layout<Layout>) {
    require_room(memory.holds(Layout::cosize));
  } else if constexpr (Layout::global) {
    MATHDX_REQUIRE(__isGlobal(memory.data), an_array_that_must_be_in_global_memory_is_not);
  } else {
    tensor_in(memory, layout);
  }
  return memory.data;
}

// Suggested layouts need more alignment than nvmath-python's programs give, so their `cosize` has room to find it.
template <class Array, class Layout>
MATHDX_DEVICE void* aligned_start_in(const Array& memory, const Layout& layout) {
  require_shared(memory.data);
  // For any start, so that an array which is too small fails wherever it lies.
  require_room(memory.holds(layout.cosize + Layout::alignment / sizeof(*memory.data)));
  return detail::aligned_up(memory.data, Layout::alignment);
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
