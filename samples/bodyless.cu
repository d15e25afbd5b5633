// No body at all: the plugin writes C = alpha A B + beta C, as a kernel or as a function for kernels to call.
#include <cuda_fp16.h>

#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

// clang-format off
[[mathdx::matmul({.size = {128, 128, 64}, .precision = {f16, f16, f32},
                  .arrangement = {row_major, col_major, row_major}, .with_pipeline = true})]]
__global__ void gemm(device_pipeline<__half, __half, float> p, float alpha, float beta);

[[mathdx::matmul({.size = {8, 8, 8}, .precision = f64, .arrangement = {col_major, col_major, col_major}})]]
__device__ void tile(double alpha, const double* a, const double* b, double beta, double* c);
// clang-format on

// A block's product takes its operands from shared memory.
__global__ void call_tile(const double* a, const double* b, double* c) {
  __shared__ double sa[64], sb[64], sc[64];
  for (int i = threadIdx.x; i < 64; i += blockDim.x) sa[i] = a[i], sb[i] = b[i], sc[i] = c[i];
  __syncthreads();
  tile(2, sa, sb, -1, sc);
  __syncthreads();
  for (int i = threadIdx.x; i < 64; i += blockDim.x) c[i] = sc[i];
}

int run_gemm() {
  constexpr int m = 140, n = 132, k = 80;
  const sample::device_array<__half> a(m * k);
  const sample::device_array<__half> b(k * n);
  const sample::device_array<float> c(m * n);

  auto p = make_pipeline(matrix(a.data(), m, k, row_major), matrix(b.data(), k, n, col_major),
                         matrix(c.data(), m, n, row_major));
  sample::require(launch<gemm>({}, p, 2.f, -1.f));

  return c.check([&](int i) {
    return 2 * sample::sum(k, [&](int j) { return float(a[i / n * k + j]) * float(b[i % n * k + j]); }) - c[i];
  });
}

int run_tile() {
  const sample::device_array<double> a(64);
  const sample::device_array<double> b(64);
  const sample::device_array<double> c(64);

  call_tile<<<1, matmul_of<tile>::block_dim>>>(a.data(), b.data(), c.data());
  sample::require(cudaGetLastError());

  return c.check(
      [&](int i) { return 2 * sample::sum(8, [&](int j) { return a[j * 8 + i % 8] * b[i / 8 * 8 + j]; }) - c[i]; });
}

int main() { return run_gemm() | run_tile(); }
