// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{pipeline_depth is 1, but must be from 2 to 16 [mathdx-pipeline-depth]}}
[[mathdx::matmul(mm, piped, {.pipeline_depth = 1})]] __global__ void shallow() {}
// expected-error@+1 {{pipeline_depth is 17, but must be from 2 to 16}}
[[mathdx::matmul(mm, small, {.pipeline_depth = 17})]] __global__ void deep() {}
