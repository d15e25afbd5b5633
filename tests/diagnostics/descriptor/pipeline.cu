// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{'cluster' is a key of pipelines; add '.with_pipeline = true', or remove it [mathdx-pipeline]}}
[[mathdx::matmul(mm, small, {.cluster = {2, 1}, .split_k = 2})]] __global__ void not_pipelined() {}
// expected-error@+1 {{a pipeline takes no 'shared', because its stages are its shared memory; remove it}}
[[mathdx::matmul(mm, piped, {.shared = shared_abc})]] __global__ void reserves() {}
// expected-error@+1 {{a pipeline takes no 'leading_dimension', because each matrix brings its own; remove it}}
[[mathdx::matmul(mm, piped, {.leading_dimension = suggested})]] __global__ void strides() {}
// expected-error@+1 {{execution is per_warp, but a pipeline needs per_block}}
[[mathdx::matmul(mm, piped, {.execution = per_warp})]] __global__ void warps() {}

// Without a pipeline, a depth makes queues.
// expected-error@+1 {{'pipeline_depth' is a key of pipelines}}
[[mathdx::matmul(mm, small, {.pipeline_depth = suggested})]] __global__ void no_number() {}
// expected-error@+1 {{execution is per_warp, but a queue ('pipeline_depth') needs per_block}}
[[mathdx::matmul(mm, small, {.pipeline_depth = 2, .execution = per_warp})]] __global__ void warp_queues() {}
// expected-error@+1 {{'pipeline_depth' makes queues, whose stages have the suggested layouts; remove 'leading_dimension'}}
[[mathdx::matmul(mm, small, {.pipeline_depth = 2, .leading_dimension = suggested})]] __global__ void plain_queues() {}
// expected-error@+1 {{'pipeline_depth' makes queues of A and B, so 'shared' must be shared_ab, shared_a or shared_b}}
[[mathdx::matmul(mm, small, {.pipeline_depth = 2, .shared = shared_abc})]] __global__ void queue_of_c() {}
[[mathdx::matmul(mm, small, {.pipeline_depth = 2, .shared = shared_b})]] __global__ void valid() {}
