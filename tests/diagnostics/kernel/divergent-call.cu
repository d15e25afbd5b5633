// RUN: %verify %s
#include "kernel.hpp"

TILE __global__ void half_a_warp(float* p) {
  TENSORS
  if (threadIdx.x < 16) // expected-note {{this can differ between threads 0 and 16}}
    mm.execute(sa, sb, acc); // expected-warning {{all threads of the block must call 'execute' together, but only some may reach it [mathdx-divergent-call]}}
}

TILE __global__ void early_return(float* p, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return; // expected-note {{this can differ}}
  copy_wait(); // expected-warning {{must call 'copy_wait' together}}
}

TILE __global__ void strided_loop(float* p, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) // expected-note {{this can differ}}
    mm.sync(); // expected-warning {{must call 'sync' together}}
}

TILE __global__ void by_data(float* p, const int* flags) {
  TENSORS
  if (flags[threadIdx.x]) // expected-note {{this can differ}}
    copy(ga, sa); // expected-warning {{must call 'copy' together}}
}

[[mathdx::matmul(mm, small, {.execution = per_warp})]] __global__ void warps(int count) {
  if ((blockIdx.x * blockDim.x + threadIdx.x) / 32 < count) mm.sync();
  if (mm.product_index() < count) mm.sync();
  if (threadIdx.x % 2) // expected-note {{threads 0 and 1}}
    mm.sync(); // expected-warning {{all threads of the warp must call 'sync' together}}
  if (mm.product_index() < count) // expected-note {{threads 0 and 32}}
    copy_wait(); // expected-warning {{all threads of the block must call 'copy_wait' together}}
}

// The rest are right.

TILE __global__ void uniform(float* p, int count, const int* flags) {
  TENSORS
  if (blockIdx.x >= count || flags[blockIdx.x] == 0) return;
  if (threadIdx.x == 0) get_tile(matrix_view<float>{p, 1, 1}, mm.c_dim, 0, 0)(0, 0) = 1;
  if (threadIdx.x < mm.block_size) mm.execute(sa, sb, acc);
  if (__syncthreads_or(threadIdx.x == 0)) mm.sync();
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    if (p[i] < 0) continue;
    p[i] = 0;
  }
  mm.sync();
}

[[mathdx::matmul(mm, small, {.size = {2, 2, 2}, .execution = per_thread})]] __global__ void threads() {
  if (threadIdx.x == 0) mm.sync();
}

TILE __global__ void silenced() {
  if (threadIdx.x < 16) mm.sync(); // NOLINT(mathdx-divergent-call)
}
