// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{cluster.n is 3, but must be 1, 2 or 4 [mathdx-cluster]}}
[[mathdx::matmul(mm, piped, {.cluster = {1, 3}})]] __global__ void odd() {}
// expected-error@+1 {{cluster is 4 x 2 blocks, but may have at most 4; {2, 2} would pass}}
[[mathdx::matmul(mm, piped, {.cluster = {4, 2}})]] __global__ void large() {}
[[mathdx::matmul(mm, piped, {.cluster = {2, 1}})]] __global__ void valid() {}

[[mathdx::matmul(pairs, piped, {.cluster = {2, 1}})]]
[[mathdx::matmul(fours, piped, {.cluster = {2, 2}})]] // expected-error {{'fours' and 'pairs' ask for clusters of different sizes, but a kernel's pipelines share one launch; give both as many blocks, or one of them {1, 1} [mathdx-cluster]}}
__global__ void different() { pairs.sync(); fours.sync(); }

[[mathdx::matmul(along_m, piped, {.cluster = {2, 1}})]] [[mathdx::matmul(along_n, piped, {.cluster = {1, 2}})]]
[[mathdx::matmul(alone, piped, {.cluster = {1, 1}})]] __global__ void equal() {}
