// Device functions whose body the plugin writes, and the complex types of other libraries.
#include <cuComplex.h>
#include <cuda_fp16.h>

#include <complex>
#include <cuda/std/complex>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor double_tile{.size = {8, 8, 8}, .precision = f64, .arrangement = {col_major, col_major, col_major}};
constexpr descriptor half_tile{.size = {9, 20, 17}, .precision = f16, .arrangement = {row_major, col_major, row_major}};

[[mathdx::matmul(double_tile)]]
__device__ void tile(double alpha, const double* a, const double* b, double beta, double* c);

[[mathdx::matmul(half_tile)]]
__device__ void tile(__half alpha, const __half* a, int lda, const __half* b, int ldb, __half beta, __half* c, int ldc);

template <class T>
__device__ void copy_words(const T* from, T* to, int count) {
  for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x)) to[i] = from[i];
  __syncthreads();
}

// `counts` are of whole buffers, padding included.
template <class T>
__global__ void calls_tile(const T* a, const T* b, T* c, abc<int> counts, abc<int> ld) {
  constexpr int most = 512;
  __shared__ T sa[most];
  __shared__ T sb[most];
  __shared__ T sc[most];
  copy_words(a, sa, counts.a);
  copy_words(b, sb, counts.b);
  copy_words(c, sc, counts.c);
  if constexpr (std::is_same_v<T, double>) {
    tile(2, sa, sb, -3, sc);
  } else {
    tile(__float2half(2), sa, ld.a, sb, ld.b, __float2half(-3), sc, ld.c);
  }
  __syncthreads();
  copy_words(sc, c, counts.c);
}

DEVICE_TEST(bodyless, static_leading_dimensions) {
  const tile_problem p(double_tile);
  calls_tile<<<1, matmul_type<double_tile>::block_dim>>>(p.a.data<double>(), p.b.data<double>(), p.c.data<double>(),
                                                         {64, 64, 64}, {});
  p.expect_gemm(2, -3);
}

DEVICE_TEST(bodyless, run_time_leading_dimensions) {
  const tile_problem p(half_tile, 1, {19, 24, 21});
  calls_tile<<<1, matmul_type<half_tile>::block_dim>>>(p.a.data<__half>(), p.b.data<__half>(), p.c.data<__half>(),
                                                       {9 * 19, 20 * 24, 9 * 21}, {19, 24, 21});
  p.expect_gemm(2, -3);
}

constexpr descriptor complex_tile{.size = {3, 4, 5},
                                  .precision = f32,
                                  .data_type = data_type::complex,
                                  .arrangement = {row_major, col_major, row_major},
                                  .block_size = 32,
                                  .execution = per_warp};

template <class Complex>
[[mathdx::matmul(mm, complex_tile)]]
__global__ void foreign_complex(Complex alpha, const Complex* a, const Complex* b, Complex beta, Complex* c) {
  const auto [sa, sb] = mm.shared();
  mm.copy(make_tensor(a, mm.get_layout_gmem_a()), sa);
  mm.copy(make_tensor(b, mm.get_layout_gmem_b()), sb);
  mm.copy_wait();
  mm.execute(sa, sb).axpby(alpha, beta, make_tensor(c, mm.get_layout_gmem_c()));
  mm.sync();
  mm.execute(complex<float>(1, 0), a, b, complex<float>(1, 0), c);
}

template <class Complex>
void check_foreign_complex() {
  const tile_problem p(complex_tile);
  expect_ok(launch<foreign_complex<Complex>>({}, Complex{1, 2}, p.a.data<Complex>(), p.b.data<Complex>(),
                                             Complex{0, -1}, p.c.data<Complex>()));
  p.expect_gemm({2, 2}, {0, -1});
}

DEVICE_TEST(complex, of_the_standard_library) { check_foreign_complex<std::complex<float>>(); }
DEVICE_TEST(complex, of_libcudacxx) { check_foreign_complex<cuda::std::complex<float>>(); }
DEVICE_TEST(complex, of_cucomplex) { check_foreign_complex<cuFloatComplex>(); }

}  // namespace
