// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{block_size is 0, but must be from 1 to 1024 [mathdx-block-dim]}}
[[mathdx::matmul(mm, small, {.block_size = 0})]] __global__ void none() {}
// expected-error@+1 {{block_dim.x is 4294967296, but must be from 1 to 1024}}
[[mathdx::matmul(mm, small, {.block_dim = {1LL << 32, 1LL << 32, 1}})]] __global__ void wraps() {}
// expected-error@+1 {{block_dim.z is 65, but must be from 1 to 64}}
[[mathdx::matmul(mm, small, {.block_dim = {1, 1, 65}})]] __global__ void deep() {}
// expected-error@+1 {{block_dim is 32 x 32 x 2 = 2048 threads, but a block has at most 1024}}
[[mathdx::matmul(mm, small, {.block_dim = {32, 32, 2}})]] __global__ void product() {}
// expected-error@+1 {{block_size gives 48 threads, but per_warp needs whole warps, a multiple of 32; 64 would pass}}
[[mathdx::matmul(mm, small, {.block_size = 48, .execution = per_warp})]] __global__ void part_of_warp() {}
// expected-error@+1 {{block_size gives 48 threads, but ping_pong needs whole warps}}
[[mathdx::matmul(mm, piped, {.block_size = 48, .schedule = ping_pong})]] __global__ void part_of_team() {}
// expected-error@+2 {{on sm_90a the pipeline launches 1152 threads (1024 that compute + 128 that load), but a block has at most 1024}}
// expected-note-re@+1 {{block_size = {{[0-9]+}} would fit}}
[[mathdx::matmul(mm, piped, {.block_size = 1024})]] __global__ void no_room_for_loaders() {}
