// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{n is 0, but each extent must be at least 1 [mathdx-size]}}
[[mathdx::matmul(mm, base, {.size = {8, 0, 8}})]] __global__ void zero() {}
// expected-error@+1 {{k is -8, but each extent must be at least 1}}
[[mathdx::matmul(mm, base, {.size = {8, 8, -8}})]] __global__ void negative() {}

// expected-error@+2 {{m is 2000000000, but 'size' is one tile, with extents of at most 32768; a pipeline takes larger matrices}}
// expected-note@+1 {{would fit}}
[[mathdx::matmul(mm, base, {.size = {2000000000, 2000000000, 2000000000}})]] __global__ void absurd() {}
// expected-error@+2 {{k is 4294967304, but}}
// expected-note@+1 {{would fit}}
[[mathdx::matmul(mm, base, {.size = {8, 8, (1LL << 32) + 8}})]] __global__ void would_wrap() {}
// expected-error@+2 {{m is 9223372036854775807, but}}
// expected-note@+1 {{would fit}}
[[mathdx::matmul(mm, base, {.size = {~0ULL, 8, 8}})]] __global__ void saturates() {}

// expected-error@+2 {{m is 4096, but a pipeline's 'size' is its tile, with m and n of at most 512; the matrices may be of any size}}
// expected-note@+1 {{would fit}}
[[mathdx::matmul(mm, piped, {.size = {4096, 4096, 4096}})]] __global__ void whole_matrix() {}
