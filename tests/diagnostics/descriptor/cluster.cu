// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{cluster.n is 3, but must be 1, 2 or 4 [mathdx-cluster]}}
[[mathdx::matmul(mm, piped, {.cluster = {1, 3}})]] __global__ void odd() {}
// expected-error@+1 {{cluster is 4 x 2 blocks, but may have at most 4; {2, 2} would pass}}
[[mathdx::matmul(mm, piped, {.cluster = {4, 2}})]] __global__ void large() {}
[[mathdx::matmul(mm, piped, {.cluster = {2, 1}})]] __global__ void valid() {}
