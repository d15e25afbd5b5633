// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_86 -Xclang -verify %s
#include "common.hpp"

// expected-error@+2 {{the tile needs 262144 bytes of shared memory (A 131072 + B 131072) and sm_86 has 101376 [mathdx-shared-memory]}}
// expected-note@+1 {{k = 96 would fit}}
[[mathdx::matmul(mm, base, {.size = {128, 128, 256}, .precision = f32})]] __global__ void tile() {}
[[mathdx::matmul(mm, base, {.size = {128, 128, 96}, .precision = f32})]] __global__ void advised() {}

// expected-error@+2 {{(A 32768 + B 32768 + C 65536) and sm_86 has 101376}}
// expected-note@+1 {{k = 64 would fit}}
[[mathdx::matmul(mm, base, {.size = {128, 128, 128}, .shared = shared_abc})]] __global__ void with_c() {}

// expected-error@+2 {{A alone needs 131072 bytes of shared memory and sm_86 has 101376}}
// expected-note@+1 {{k = 784 would fit}}
[[mathdx::matmul(mm, base, {.size = {64, 8, 1024}, .shared = shared_none})]] __global__ void unreserved() {}

// expected-error-re@+3 {{the pipeline needs {{[0-9]+}} bytes of shared memory (5 stages of A 16384 + B 16384, and {{[0-9]+}} more)}}
// expected-note@+2 {{k = 32 would fit}}
// expected-note@+1 {{pipeline_depth = 3 would fit}}
[[mathdx::matmul(mm, base, {.size = {128, 128, 64}, .with_pipeline = true, .pipeline_depth = 5})]] __global__ void stages() {}

// expected-error-re@+3 {{the queues need {{[0-9]+}} bytes of shared memory (5 stages of A 16384 + B 16384, and {{[0-9]+}} more)}}
// expected-note@+2 {{k = 32 would fit}}
// expected-note@+1 {{pipeline_depth = 3 would fit}}
[[mathdx::matmul(mm, base, {.size = {128, 128, 64}, .pipeline_depth = 5})]] __global__ void queues() {}

// expected-error-re@+3 {{the block needs {{[0-9]+}} bytes of shared memory (32 products of A 4096 + B 2048}}
// expected-note@+2 {{k = 32 would fit}}
// expected-note@+1 {{block_size = 512 would fit}}
[[mathdx::matmul(mm, base, {.size = {32, 16, 64}, .block_size = 1024, .execution = per_warp})]] __global__ void warps() {}

// expected-error@+2 {{the tile needs 393216 bytes}}
// expected-note@+1 {{it would fit without 'leading_dimension', which pads the shared tensors too}}
[[mathdx::matmul(mm, base, {.size = {32, 16, 64}, .leading_dimension = {4096, 4096, 16}})]] __global__ void padded() {}

// expected-error-re@+2 {{the kernel's products need {{[0-9]+}} bytes of shared memory ('qk' {{[0-9]+}} + 'pv' {{[0-9]+}}) and sm_86 has 101376}}
[[mathdx::matmul(qk, base, {.size = {128, 128, 128}})]]
[[mathdx::matmul(pv, base, {.size = {128, 128, 128}})]] __global__ void together() {}
