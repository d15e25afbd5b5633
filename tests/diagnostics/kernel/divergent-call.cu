// RUN: %verify %s
#include <cuda_fp16.h>

#include "kernel.hpp"

TILE __global__ void half_a_warp(float* p) {
  TENSORS
  if (threadIdx.x < 16) // expected-note {{this differs between threads 0 and 16}}
    mm.execute(sa, sb, acc); // expected-error {{all threads of the block must call 'execute' together, but only some reach it; move the call out of the condition, and guard the loads and stores instead [mathdx-divergent-call]}}
}

__device__ int warp() { return threadIdx.x / 32; }
__device__ void finish(auto mm) { mm.copy_wait(); } // expected-error {{must call 'copy_wait' together}}

TILE __global__ void through_helpers() {
  const auto leads = [own = warp()] { return own == 0; };
  if (leads()) finish(mm); // expected-note {{this differs between threads 0 and 32}}
}

TILE __global__ void one_case(float* p, bool wanted) {
  switch (warp()) { // expected-note {{this differs between threads 0 and 32}}
    case 1:
      if (wanted) mm.sync(); // expected-error {{must call 'sync' together}}
  }
}

TILE __global__ void first_row(float* p) {
  TENSORS
  if (threadIdx.y == 0) // expected-note {{this differs between threads 0 and 128 of a launch with a larger block}}
    copy(ga, sa); // expected-error {{only some reach it; use mm.copy, which only the product's threads share}}
}

TILE __global__ void own_tensors(float* p) {
  TENSORS
  __shared__ float own[2][mm.a_size];
  const auto mine = make_tensor(own[threadIdx.y], mm.get_layout_smem_a());
  copy(ga, mine); // expected-error {{all threads of the block must give 'copy' the same tensors, but 'mine' differs between threads 0 and 128 of a launch with a larger block}}
}

// Run-time values decide whether these split their threads.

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
    mm.sync(); // expected-error {{all threads of the warp must call 'sync' together}}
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

TILE __global__ void extra_threads(float* p) {
  TENSORS
  if (threadIdx.y == 0) mm.copy(ga, sa);
  copy_wait();
  if (threadIdx.y != 0 || threadIdx.x >= mm.block_size) return;
  mm.execute(sa, sb, acc);
  mm.sync();
}

[[mathdx::matmul(mm, small, {.block_size = 128, .static_block_dim = true})]] __global__ void exact_block(__half* p) {
  auto [sa, sb] = mm.shared();
  if (threadIdx.y == 0) copy(make_tensor(p, mm.get_layout_gmem_a()), sa);
}

[[mathdx::matmul(mm, small, {.execution = per_warp})]] __global__ void own_warps(__half* p) {
  auto [sa, sb] = mm.shared();
  if (threadIdx.x < 64) mm.copy(make_tensor(p + threadIdx.x / 32 * mm.a_size, mm.get_layout_gmem_a()), sa);
}

TILE __global__ void roles_meet(float* p) {
  if (warp() == 0) {
    *p = 1;
    mm.sync();
  } else {
    mm.sync();
  }
}

TILE __global__ void changed_since(int count) {
  int i = threadIdx.x;
  const auto share = [&] { i = __shfl_sync(~0U, count, 0); };
  share();
  if (i < 16) mm.sync();
}

TILE __global__ void silenced() {
  if (threadIdx.x < 16) mm.sync(); // NOLINT(mathdx-divergent-call)
}
