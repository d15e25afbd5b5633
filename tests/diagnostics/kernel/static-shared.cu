// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_86 -Xclang -verify %s
#include "common.hpp"

// 98304 bytes, which leave 3072 of sm_86's.
constexpr descriptor large = merge(base, {.size = {128, 128, 192}, .leading_dimension = {192, 192, 128}});

[[mathdx::matmul(mm, large, {.size = {128, 128, 192}})]] // expected-note {{the dynamic part holds this tile; shrink it, or reserve less with 'shared'}}
__global__ void just_over(char* out) {
  __shared__ char own[3073]; // expected-error {{the kernel needs 101377 bytes of shared memory (static 3073 + dynamic 98304) and sm_86 has 101376 [mathdx-shared-memory]}}
  *out = own[threadIdx.x];
}

[[mathdx::matmul(mm, large)]] __global__ void just_fits(char* out) {
  __shared__ char own[3072];
  *out = own[threadIdx.x];
}

__device__ char* buffer() {
  __shared__ char own[16384]; // expected-error {{(static 16384 + dynamic}}
  return own;
}
[[mathdx::matmul(mm, piped, {.pipeline_depth = 3})]] // expected-note {{the dynamic part is the pipeline's 3 stages; set a smaller 'pipeline_depth'}}
__global__ void in_callee(char* out) { *out = buffer()[threadIdx.x]; }

[[mathdx::matmul(mm, piped)]] __global__ void depth_gives_way(char* out) {
  __shared__ char own[16384];
  *out = own[threadIdx.x];
}

[[mathdx::matmul(mm, large)]] __global__ void silenced(char* out) {
  __shared__ char own[4096]; // NOLINT(mathdx-shared-memory)
  *out = own[threadIdx.x];
}
