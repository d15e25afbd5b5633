// Whether writing a solution could change right-hand sides that are still to be read.
#pragma once

#include <mathdx/layout/access.hpp>

namespace mathdx::detail {

// Lines of `along` neighbouring bytes. `ld` is 0 if the tensor has some other shape.
struct byte_lines {
  long long start, along, ld, end;
};

template <class Tensor>
MATHDX_DEVICE byte_lines lines_of(const Tensor& t, extents used) {
  constexpr long long bytes = sizeof(typename Tensor::element_type);
  const long long down = t.layout().distance(1, 0) * bytes, across = t.layout().distance(0, 1) * bytes;
  const auto start = reinterpret_cast<long long>(t.data()) + t.layout()(0, 0) * bytes;
  return {start, (down < across ? used.rows : used.cols) * bytes,
          lesser(down, across) == bytes ? greater(down, across) : 0,
          start + (used.rows - 1) * down + (used.cols - 1) * across + bytes};
}

MATHDX_DEVICE bool share_a_byte(byte_lines x, byte_lines y) {
  while (x.start < x.end && y.start < y.end) {
    if (x.start + x.along <= y.start) {
      x.start += x.ld;
    } else if (y.start + y.along <= x.start) {
      y.start += y.ld;
    } else {
      return true;
    }
  }
  return false;
}

// X may be B itself. Parts of one matrix that only interleave share nothing.
template <class B, class X>
MATHDX_DEVICE bool crosses(const B& b, extents of_b, const X& x, extents of_x) {
  using from = typename B::layout_type;
  using to = typename X::layout_type;
  if constexpr (is_mapped<from> || is_mapped<to>) {
    return false;
  } else if constexpr (!from::linear || !to::linear) {
    return !std::is_same_v<from, to> && static_cast<const void*>(b.data()) == x.data();
  } else {
    if (lesser(lesser(of_b.rows, of_b.cols), lesser(of_x.rows, of_x.cols)) <= 0) return false;
    const byte_lines read = lines_of(b, of_b), written = lines_of(x, of_x);
    if (read.end <= written.start || written.end <= read.start) return false;
    if (read.start == written.start) {
      return sizeof(*b.data()) != sizeof(*x.data()) || b.layout().distance(1, 0) != x.layout().distance(1, 0) ||
             b.layout().distance(0, 1) != x.layout().distance(0, 1);
    }
    return read.ld != 0 && written.ld != 0 && share_a_byte(read, written);
  }
}

}  // namespace mathdx::detail
