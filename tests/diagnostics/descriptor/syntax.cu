// RUN: %verify -Wno-c99-designator %s
#include "common.hpp"

// expected-error@+1 {{the attribute needs a descriptor, such as '{.size = {32, 16, 64}, ...}' [mathdx-syntax]}}
[[mathdx::matmul(mm)]] __global__ void only_name() { mm.sync(); }
// expected-error@+1 {{the attribute needs a descriptor}}
[[mathdx::matmul]] __global__ void bare() {}
// expected-error@+1 {{the attribute is spelt 'mathdx::matmul'}}
[[matmul(mm, small)]] __global__ void unscoped() { mm.sync(); }
// expected-error@+1 {{expected '.key = value', such as '.size = {32, 16, 64}'}}
[[mathdx::matmul(mm, base, {32, 16, 64})]] __global__ void positional() { mm.sync(); }
// expected-error@+1 {{expected '.key = value'}}
[[mathdx::matmul(mm, small, {.size.m = 8})]] __global__ void nested() {}
// expected-error@+1 {{the values of 'size' go in order, in one pair of braces}}
[[mathdx::matmul(mm, base, {.size = {.m = 8, .n = 8, .k = 8}})]] __global__ void named_values() {}
// expected-error@+1 {{a part is a list of '.key = value' or a descriptor, but this has type 'int'}}
[[mathdx::matmul(mm, small, 256)]] __global__ void number() {}
// expected-error@+1 {{a function with no body takes only one [[mathdx::matmul]]}}
[[mathdx::matmul(small)]] [[mathdx::matmul(small)]] __device__ void two(float, float*, float*, float, float*);
