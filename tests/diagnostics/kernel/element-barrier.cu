// RUN: %verify %s
#include "common.hpp"

__device__ void meet() { __syncthreads(); } // expected-note {{the call leads here}}

[[mathdx::matmul(mm, piped)]] __global__ void in_epilogue(device_pipeline<float> p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.for_each([&](float x) { // expected-note {{the function is passed here}}
      mm.sync(); // expected-error {{threads must call 'sync' together, but 'for_each' runs its function more often in some than in others at a matrix's edge; move the call before or after 'for_each' [mathdx-element-barrier]}}
    });
  });
}

[[mathdx::matmul(mm, small)]] __global__ void in_helper() {
  auto acc = mm.get_accumulator();
  acc.transform([&](float x) { // expected-note {{the function is passed here}}
    meet(); // expected-error {{threads must call '__syncthreads' together, but 'transform'}}
    return x;
  });
}

// The rest are right.

[[mathdx::matmul(mm, piped)]] __global__ void within_warps(device_pipeline<float> p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    mm.sync();
    acc.transform([&](float x) {
      __syncwarp();
      return x + __shfl_xor_sync(~0U, x, 1) + mm.thread_rank();
    });
    mm.sync();
  });
}
