// RUN: %verify %s
#include "common.hpp"

[[mathdx::matmul(mm, small, {.block_size = 256})]]
__global__ void __launch_bounds__(128) threads() {} // expected-error {{the launch bound is 128 threads, but on sm_90a the product launches 256; write 256, or remove the bounds [mathdx-launch-bounds]}}

[[mathdx::matmul(mm, base, {.size = {192, 128, 64}, .block_size = 128})]]
__global__ void __launch_bounds__(128, 4) registers() {} // expected-error-re {{the launch bounds leave each thread 128 registers, but on sm_90a the product needs {{[0-9]+}}; __launch_bounds__(128) would pass}}

// A pipeline on sm_90a launches a warpgroup that loads, and hands that one's registers to the others.
[[mathdx::matmul(mm, piped, {.block_size = 256})]]
__global__ void __launch_bounds__(256) loaders() {} // expected-error {{the product launches 384}}
[[mathdx::matmul(mm, piped, {.block_size = 256})]]
__global__ void __launch_bounds__(512) loose() {} // expected-error {{the product launches 384}}
[[mathdx::matmul(mm, piped, {.block_size = 256})]]
__global__ void __launch_bounds__(384, 2) resident() {} // expected-error {{one block of the pipeline takes all its registers; write 1}}

[[mathdx::matmul(mm, small)]] __global__ void __launch_bounds__(1024, 1) roomy() {}
[[mathdx::matmul(mm, small, {.block_size = 256})]] __global__ void __launch_bounds__(128) silenced() {} // NOLINT(mathdx-launch-bounds)
