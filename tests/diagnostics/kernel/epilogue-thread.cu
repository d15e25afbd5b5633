// RUN: %verify %s
// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_80 -Xclang -verify %s
#include "common.hpp"

#define PING_PONG [[mathdx::matmul(mm, piped, {.block_size = 128, .schedule = ping_pong})]]

__device__ void count(int* tiles) {
  if (threadIdx.x != 0) return; // expected-error {{this test singles out threads of only one}}
  atomicAdd(tiles, 1);
}

PING_PONG __global__ void first_group(device_pipeline<__half> p, int* out, int n) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note 4 {{the epilogue is passed here}}
    if (threadIdx.x == 0) *out = 1; // expected-error {{two groups of 128 threads run a ping_pong epilogue in turn, and this test singles out threads of only one; use mm.thread_rank() in place of threadIdx.x [mathdx-epilogue-thread]}}
    for (int i = threadIdx.x; i < n; i += mm.block_size) out[i] = 0; // expected-error {{in the second this loop skips its first indices}}
    if (threadIdx.x < mm.block_size) acc.store(tile.c()); // expected-error {{singles out}}
    count(out);
  });
}

PING_PONG __global__ void staged(device_pipeline<__half> p, const float* bias) {
  __shared__ float row[128];
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note {{the epilogue is passed here}}
    row[threadIdx.x] = bias[tile.col]; // expected-error {{in the second this index is beyond the array's 128 elements; use mm.thread_rank()}}
    row[threadIdx.x] *= 2;
  });
}

// The rest are right.

__device__ void put(bool wanted) {
  __shared__ float own[128];
  if (wanted) own[threadIdx.x] = 0;
}

PING_PONG __global__ void within_arrays(device_pipeline<__half> p, int n) {
  __shared__ float one[128], both[256];
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    both[threadIdx.x] = one[threadIdx.x % 128] + one[mm.thread_rank()];
    const float* unread = &one[threadIdx.x];
    if (threadIdx.x < n) one[threadIdx.x] = *unread;
    put(threadIdx.x < n);
  });
}

PING_PONG __global__ void both_groups(device_pipeline<__half> p, int* out, int n) {
  if (threadIdx.x == 0) *out = 0;
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    if (threadIdx.x % 32 == 0 || mm.thread_rank() == 5) atomicAdd(out, 1);
    if (threadIdx.x == 0 || threadIdx.x == 128) *out = 1;
    for (int i = mm.thread_rank(); i < n; i += mm.block_size) out[i] = 0;
    for (int i = threadIdx.x % 128; i < n; i += 128) out[i] = 0;
    out[threadIdx.x < 128 ? 0 : 1] = 1;
  });
}

[[mathdx::matmul(mm, piped)]] __global__ void one_group(device_pipeline<__half> p, int* out) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { count(out); });
}
