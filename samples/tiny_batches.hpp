// Millions of small square products, C[i] = A[i] B[i], all row-major and packed. Memory sets their speed.
#pragma once

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

template <class T>
constexpr data_type type_of = data_type::real;
template <class T>
constexpr data_type type_of<complex<T>> = data_type::complex;

template <class T, int N>
constexpr descriptor square{.size = {N, N, N},
                            .precision = precision_of<T>,
                            .data_type = type_of<T>,
                            .arrangement = {row_major, row_major, row_major},
                            .alignment = 16,
                            .static_block_dim = true};

// A thread for each product. The block moves its matrices together, as the rows of one tile, so that accesses to
// global memory coalesce.
template <class T, int N, int Threads>
[[mathdx::matmul(mm, square<T, N>, {.block_size = Threads, .execution = per_thread, .shared = shared_none})]]
__global__ void by_threads(const T* a, const T* b, T* c, long long count) {
  // Padding puts neighbouring threads in different banks, but it slows the copies of rows under 128 bytes.
  constexpr int stride = N * N + (N * N * sizeof(T) < 128 ? 0 : 16 / sizeof(T));
  constexpr auto staged = make_layout<Threads, N * N, row_major, stride>();
  __shared__ __align__(16) T sa[Threads * stride];
  __shared__ __align__(16) T sb[Threads * stride];
  const auto part_of = [&](auto* all) { return get_tile(matrix(all, count, N * N, row_major), staged, blockIdx.x, 0); };
  copy(part_of(a), make_tensor(sa, staged));
  copy(part_of(b), make_tensor(sb, staged));
  copy_wait();
  const int own = mm.product_index() * stride;
  mm.execute(1, sa + own, sb + own, 0, sa + own);
  __syncthreads();
  copy(make_tensor(sa, staged), part_of(c));
}

// The suggested layouts cut lines at powers of two, so other sizes copy faster into packed ones.
template <int N>
constexpr descriptor layouts = (N & (N - 1)) == 0 ? descriptor{} : descriptor{.leading_dimension = {N, N, N}};

// A warp, or a block, for each product.
template <class T, int N, execution_scope Group, int Threads>
[[mathdx::matmul(mm, square<T, N>, layouts<N>, {.block_size = Threads, .execution = Group})]]
__global__ void by_groups(const T* a, const T* b, T* c, long long count) {
  const long long i = static_cast<long long>(blockIdx.x) * mm.products_per_block + mm.product_index();
  if (i >= count) return;
  const auto [sa, sb] = mm.shared();
  mm.copy(make_tensor(a + i * N * N, mm.get_layout_gmem_a()), sa);
  mm.copy(make_tensor(b + i * N * N, mm.get_layout_gmem_b()), sb);
  mm.copy_wait();
  const auto acc = mm.execute(sa, sb);
  const auto gc = make_tensor(c + i * N * N, mm.get_layout_gmem_c());
  if constexpr (sizeof(T) >= 8) {
    acc.store(gc);
  } else {  // narrower values leave through A's place, in whole lines
    mm.sync();
    acc.store(sa);
    mm.sync();
    mm.copy(sa, gc);
  }
}

template <auto Kernel, class T>
status launch_batch(const T* a, const T* b, T* c, long long count) {
  constexpr int in_block = matmul_of<Kernel>::products_per_block;
  return launch<Kernel>({.grid = (count + in_block - 1) / in_block}, a, b, c, count);
}

// A warp needs about a kilobyte of loads in flight, so smaller products go to single threads.
template <int N, class T>
status multiply_batch(const T* a, const T* b, T* c, long long count) {
  constexpr int bytes = N * N * sizeof(T);
  if constexpr (bytes <= 256) {
    return launch_batch<by_threads<T, N, (bytes > 64 ? 64 : 128)>>(a, b, c, count);
  } else if constexpr (bytes > 4096) {
    return launch_batch<by_groups<T, N, per_block, 64>>(a, b, c, count);
  } else {
    return launch_batch<by_groups<T, N, per_warp, (bytes > 2048 ? 64 : 128)>>(a, b, c, count);
  }
}

}  // namespace sample
