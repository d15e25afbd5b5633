// What every generated file includes: the language, the harness, and a few functions that a user would write.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <mathdx/mathdx.hpp>

#include "device/kernels/harness/kernel_case.hpp"
#include "device/kernels/harness/linear_system.hpp"
#include "device/kernels/harness/rounding.hpp"
#include "device/kernels/harness/tiling.hpp"
#include "device/kernels/harness/views.hpp"

namespace kernels {

template <class T>
mathdx::matrix_view<T> view(const device_matrix& held) {
  const support::matrix_spec& spec = held.spec();
  const auto first = mathdx::matrix(held.data<T>(), spec.rows, spec.cols, spec.arrangement, spec.ld);
  return spec.batches == 1 ? first : first.batched(spec.batches, spec.batch_stride);
}

// The same elements, as shards that happen to be neighbours.
template <class T>
mathdx::sharded_view<T> in_shards(const mathdx::matrix_view<T>& whole, long long count) {
  const long long rows_per_shard = whole.rows / count + 1;
  std::vector<T*> starts(count);
  for (long long nth = 0; nth < count; ++nth) starts[nth] = whole.data + nth * rows_per_shard * whole.row_stride();
  return mathdx::matrix(mathdx::shards(starts.data(), count, rows_per_shard), whole.rows, whole.cols, whole.arrangement,
                        whole.ld)
      .batched(whole.batch_count, whole.batch_stride);
}

// A source is named by its view, or by the values of a plain matrix.
template <class View>
struct named : std::type_identity<View> {};
template <class T>
struct named<mathdx::matrix_view<T>> : std::type_identity<T> {};
template <class View>
using source_name = typename named<View>::type;

// The tile's rows of a matrix with as many rows as C.
template <class T, class Tile>
__device__ mathdx::matrix_view<T> rows_of(const mathdx::matrix_view<T>& whole, const Tile& tile) {
  return mathdx::matrix(&whole.batch(tile.batch)(tile.row, 0), tile.rows, whole.cols, whole.arrangement, whole.ld);
}

// At most `count` rows of the tile's part of such a matrix, from its `first` on.
template <class T, class Tile>
__device__ mathdx::matrix_view<T> strip_of(const mathdx::matrix_view<T>& whole, const Tile& tile, int first,
                                           int count) {
  T* const start = &whole.batch(tile.batch)(tile.row + first, tile.col);
  return mathdx::matrix(start, min(count, tile.rows - first), tile.cols, whole.arrangement, whole.ld);
}

template <class T, class Tile>
__device__ mathdx::matrix_view<T> part_of(const mathdx::matrix_view<T>& whole, const Tile& tile) {
  return strip_of(whole, tile, 0, tile.rows);
}

// A pipeline's `tile`, for a loop of the kernel's own.
template <int Rows, int Cols, mathdx::arrangement Order>
struct own_tile {
  int row, col, batch, rows, cols;

  // Of a C of m by n. Without groups, `offsets` is null.
  __device__ own_tile(int m, int n, const int* offsets, int i, int j, int batch_or_group)
      : row((offsets == nullptr ? 0 : offsets[batch_or_group]) + (i * Rows)),
        col(j * Cols),
        batch(batch_or_group),
        rows(min(Rows, (offsets == nullptr ? m : offsets[batch_or_group + 1]) - row)),
        cols(min(Cols, n - col)) {}

  template <class T>
  __device__ auto of(const mathdx::matrix_view<T>& whole) const {
    return mathdx::get_tile(rows_of(whole, *this), mathdx::make_layout<Rows, Cols, Order>(), 0, col / Cols);
  }
};

}  // namespace kernels
