// RUN: %verify %s
#include "common.hpp"

[[mathdx::matmul(qk, small, {.block_size = 128})]]   // expected-note {{set it only here, and the others follow}}
[[mathdx::matmul(pv, small, {.block_dim = {64, 2}})]] // expected-error {{'pv' asks for a block of 64 x 2 x 1 threads and 'qk' for 128 threads, but a function's products share one block [mathdx-block-conflict]}}
__global__ void conflict() { qk.sync(); pv.sync(); }

[[mathdx::matmul(qk, small)]] [[mathdx::matmul(pv, small, {.block_size = 96})]]
__global__ void follows() { static_assert(qk.block_size == 96); }
