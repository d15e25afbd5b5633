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
  MATHDX_DEVICE bool holds_tile(const Layout& layout) const {
    return (layout.ld >= Layout::along || Layout::across == 1) && holds(layout.cosize);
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
  // memory. Either its rows or its columns may be the contiguous ones, as C holds a column-major matrix by rows.
  template <class Layout>
  MATHDX_DEVICE bool holds_tile(const Layout& layout) const {
    constexpr unsigned along = Layout::along, across = Layout::across;
    const unsigned not_by_rows = differences(layout, col_stride, row_stride);
    const unsigned not_by_cols = differences(layout, row_stride, col_stride);
    if constexpr (along == 1 || across == 1) {
      return (not_by_rows == 0 && rows >= across && cols >= along) ||
             (not_by_cols == 0 && rows >= along && cols >= across);
    } else {
      // Zero or one, with no comparison.
      const unsigned by_rows = __clz(not_by_rows) / 32;
      const long long out_of_reach = static_cast<long long>(not_by_rows * not_by_cols) << 48;
      return (rows >= along + by_rows * (across - along) + out_of_reach) &
             (cols >= across + by_rows * (along - across));
    }
  }

 private:
  static constexpr long long bytes = sizeof(T);

  // The bits in which the strides are not the layout's. NVVM hoists this count from a loop, where it would repeat
  // comparisons in each round, at a tenth of a GEMM's speed.
  template <class Layout>
  static MATHDX_DEVICE unsigned differences(const Layout& layout, long long step, long long stride) {
    const long long overlaps = (layout.ld - Layout::along) >> 63;
    return __popcll((Layout::along == 1 ? 0 : step ^ bytes) |
                    (Layout::across == 1 ? 0 : (stride ^ layout.ld * bytes) | overlaps));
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

// Where a tensor of that layout starts in the array. Whether a global one fits is tested where it is used.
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
