// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{precision of C is f32, but all three must be integer or all floating; i32 would pass, and the matrix may still be stored as f32, which is converted on the way [mathdx-precision]}}
[[mathdx::matmul(mm, small, {.precision = {i8, i8, f32}})]] __global__ void sums() {}
// expected-error@+1 {{precision of A is u8, but all three must be integer or all floating; f16 would pass}}
[[mathdx::matmul(mm, small, {.precision = {u8, f16, f32}})]] __global__ void input() {}
// expected-error@+1 {{[mathdx-precision]}}
[[mathdx::matmul(mm, small, {.precision = {bf16, i8, f32}})]] __global__ void quantised_weights() {}
