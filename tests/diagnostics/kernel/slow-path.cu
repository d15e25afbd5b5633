// RUN: %host --cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90a -Xclang -verify %s
#include "common.hpp"

// expected-warning@+1 {{the product runs on FMA and not tensor cores, because sm_80 has no instruction for e4m3 x e4m3 -> f32; build for sm_89 or newer [mathdx-slow-path]}}
[[mathdx::matmul(mm, small, {.precision = {e4m3, e4m3, f32}})]] __global__ void old_gpu() {}
// expected-warning@+1 {{because they need 32 threads and the block has 16; use block_size = 32}}
[[mathdx::matmul(mm, small, {.block_size = 16})]] __global__ void few_threads() {}

[[mathdx::matmul(mm, small, {.precision = f32})]] __global__ void has_none() {}
[[mathdx::matmul(mm, small, {.size = {4, 4, 4}, .execution = per_thread})]] __global__ void asks_for_none() {}
[[mathdx::matmul(mm, small, {.block_size = 16})]] __global__ void silenced() {} // NOLINT(mathdx-slow-path)
