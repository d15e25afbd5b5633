// A matrix, or a batch of them, in global memory.
#pragma once

#include <mathdx/layout/access.hpp>

namespace mathdx {
namespace detail {

inline constexpr long long group_taken_on_host = INT64_MIN;

// With all its rows, also if they are grouped.
template <class View>
MATHDX_HOST_DEVICE View batch_of(const View& m, long long index) {
  return {advanced(m.data, m.batch_count == 1 ? 0 : index * m.batch_stride), m.rows, m.cols, m.arrangement, m.ld};
}

}  // namespace detail

template <class T>
struct MATHDX_KIND("matrix") matrix_view {
  T* data = nullptr;
  long long rows = 0, cols = 0;
  mathdx::arrangement arrangement = row_major;
  long long ld = 1;
  long long batch_count = 1;
  long long batch_stride = 0;  // in elements
  long long group_count = 0;
  const int* row_offsets = nullptr;

  constexpr long long row_stride() const { return arrangement == row_major ? ld : 1; }
  constexpr long long col_stride() const { return arrangement == row_major ? 1 : ld; }
  constexpr T& operator()(long long row, long long col) const { return data[row * row_stride() + col * col_stride()]; }

  constexpr matrix_view batched(long long count, long long stride) const {
    return {data, rows, cols, arrangement, ld, count, stride, group_count, row_offsets};
  }
  // Group g is rows offsets[g] to offsets[g + 1], and meets batch g of B. The count + 1 offsets are on the device.
  constexpr matrix_view grouped(long long count, const int* offsets) const {
    return {data, rows, cols, arrangement, ld, batch_count, batch_stride, count, offsets};
  }
  // A matrix that is not batched serves every index. A group's offsets are on the device, so the host gets a view
  // that `launch` refuses.
  MATHDX_HOST_DEVICE matrix_view batch(long long index) const {
    if (row_offsets == nullptr) return detail::batch_of(*this, index);
#ifdef __CUDA_ARCH__
    const int first = row_offsets[index];
    return {detail::advanced(data, first * row_stride()), row_offsets[index + 1] - first, cols, arrangement, ld};
#else
    return {.cols = cols, .arrangement = arrangement, .ld = ld, .group_count = detail::group_taken_on_host};
#endif
  }
  template <class Const>
    requires(std::is_same_v<Const, const T> && !std::is_const_v<T>)
  constexpr operator matrix_view<Const>() const {
    return {data, rows, cols, arrangement, ld, batch_count, batch_stride, group_count, row_offsets};
  }
};

template <class T>
constexpr auto matrix(T* data, long long rows, long long cols, arrangement order, long long ld) {
  if constexpr (detail::check_storable<T>()) {
    return matrix_view<T>{data, rows, cols, order, ld};
  } else {
    return matrix_view<float>{};
  }
}

template <class T>
constexpr auto matrix(T* data, long long rows, long long cols, arrangement order) {
  return matrix(data, rows, cols, order, detail::greater(order == row_major ? cols : rows, 1LL));
}

namespace detail {

// A view of any type, for the code that is compiled once.
struct raw_matrix {
  matrix_view<char> view;
  format kind;

  template <class T>
  MATHDX_HOST_DEVICE matrix_view<T> as() const {
    return {reinterpret_cast<T*>(view.data),
            view.rows,
            view.cols,
            view.arrangement,
            view.ld,
            view.batch_count,
            view.batch_stride,
            view.group_count,
            view.row_offsets};
  }
};

template <class T>
raw_matrix to_raw(const matrix_view<T>& typed) {
  char* const data = reinterpret_cast<char*>(const_cast<std::remove_const_t<T>*>(typed.data));
  return {{data, typed.rows, typed.cols, typed.arrangement, typed.ld, typed.batch_count, typed.batch_stride,
           typed.group_count, typed.row_offsets},
          format_in<T>};
}

// The window whose first element is (row, col).
template <int Rows, int Cols, arrangement Order, class T>
MATHDX_HOST_DEVICE auto window_at(const matrix_view<T>& whole, long long row, long long col) {
  const auto inside = [](long long start, long long extent, long long most) {
    return static_cast<int>(start < 0 ? 0 : clamped(extent - start, 0LL, most));
  };
  const auto window = with_strides<window_form(Rows, Cols, Order)>(
      {whole.row_stride(), whole.col_stride()}, {inside(row, whole.rows, Rows), inside(col, whole.cols, Cols)});
  return tensor<T, std::remove_const_t<decltype(window)>>(
      advanced(whole.data, row * whole.row_stride() + col * whole.col_stride()), window);
}

}  // namespace detail

// Tile (i, j) of a matrix. It reads as zero beyond the matrix's edge, and drops writes there.
template <class T, int Rows, int Cols, arrangement Order>
MATHDX_OPERATION("matrix_tile")
MATHDX_HOST_DEVICE auto get_tile(const matrix_view<T>& whole, detail::tile_dim<Rows, Cols, Order> /*dim*/, long long i,
                                 long long j) {
  return detail::window_at<Rows, Cols, Order>(whole, i * Rows, j * Cols);
}

}  // namespace mathdx
