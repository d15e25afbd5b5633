// RUN: %verify %s
#include "common.hpp"

[[mathdx::matmul(qk, small, {.block_size = 128})]]   // expected-note {{set it only here, and the others follow}}
[[mathdx::matmul(pv, small, {.block_dim = {64, 2}})]] // expected-error {{'pv' asks for a block of 64 x 2 x 1 threads and 'qk' for 128 threads, but a function's products share one block [mathdx-block-conflict]}}
__global__ void conflict() { qk.sync(); pv.sync(); }

[[mathdx::matmul(qk, small)]] [[mathdx::matmul(pv, small, {.block_size = 96})]]
__global__ void follows() { static_assert(qk.block_size == 96); }

constexpr descriptor tiny = merge(base, {.size = {16, 8, 16}});
constexpr descriptor tiny_pipeline = merge(tiny, {.with_pipeline = true});

#define FOUR(name, d) \
  [[mathdx::matmul(name##0, d)]] [[mathdx::matmul(name##1, d)]] [[mathdx::matmul(name##2, d)]] [[mathdx::matmul(name##3, d)]]

FOUR(a, tiny) FOUR(b, tiny) FOUR(c, tiny) FOUR(d, tiny)
[[mathdx::matmul(last, tiny)]] // expected-error {{a function may have 16 attributes, of which 8 with a pipeline [mathdx-block-conflict]}}
__global__ void too_many() { a0.sync(); last.sync(); }

FOUR(a, tiny_pipeline) FOUR(b, tiny_pipeline)
[[mathdx::matmul(last, tiny_pipeline)]] // expected-error {{a function may have 16 attributes, of which 8 with a pipeline}}
__global__ void too_many_pipelines() { a0.sync(); last.sync(); }
