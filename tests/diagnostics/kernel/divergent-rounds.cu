// RUN: %verify %s
#include "kernel.hpp"

TILE __global__ void uneven(float* p) {
  for (int i = threadIdx.x; i < 200; i += 128) { // expected-note {{this gives thread 0 2 rounds, and thread 72 1}}
    if (i % 2 == 0) p[i] = 0;
    mm.sync(); // expected-error {{all threads of the block must call 'sync' together, but some leave this loop sooner; give it the same bounds in all of them, and guard the loads and stores instead [mathdx-divergent-call]}}
  }
}

__device__ void finish() { copy_wait(); } // expected-note {{the call leads here}}

TILE __global__ void in_a_helper() {
  for (int i = mm.thread_rank(); i <= 256u; i += mm.block_size) // expected-note {{thread 0 3 rounds, and thread 1 2}}
    finish(); // expected-error {{must call 'copy_wait' together, but some leave this loop sooner}}
}

// One error, although the threads differ in their first round and in their count.
TILE __global__ void some_never_enter() {
  for (int i = threadIdx.x; i < 100; i += 16) // expected-note {{this differs between threads 0 and 100}}
    mm.sync(); // expected-error {{only some reach it}}
}

// The rest are right.

TILE __global__ void even(int count) {
  for (int i = threadIdx.x; i < 256; i += 128) mm.sync();
  for (int i = threadIdx.x; i < 128 * count; i += 128) mm.sync();
  for (int i = threadIdx.x; i < 200; i += 128) {
    if (i < 128) mm.sync();
  }
  for (int i = threadIdx.x; i < 200; i += 128) {
    mm.sync();
    if (i < 128) break;
  }
}

[[mathdx::matmul(mm, small, {.block_size = 128, .execution = per_warp})]] __global__ void by_warp() {
  for (int i = threadIdx.x / 32; i < 10; i += 4) mm.sync();
  for (int i = mm.product_index(); i < 10; i += 4) mm.sync();
}
