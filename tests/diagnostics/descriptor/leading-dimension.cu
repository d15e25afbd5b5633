// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{leading_dimension of A is 32, but A is 32 x 64 and row_major, so needs at least 64 [mathdx-leading-dimension]}}
[[mathdx::matmul(mm, small, {.leading_dimension = {32, 64, 16}})]] __global__ void too_short() {}
// expected-error@+1 {{leading_dimension of C is 2000000000, but may be at most 16777215; pass a larger one at run time}}
[[mathdx::matmul(mm, small, {.leading_dimension = {64, 64, 2000000000}})]] __global__ void too_long() {}
// expected-error@+1 {{shared_leading_dimension of B is 48, but B is 64 x 16 and col_major, so needs at least 64 [mathdx-leading-dimension]}}
[[mathdx::matmul(mm, small, {.shared_leading_dimension = {64, 48, 16}})]] __global__ void short_in_shared() {}
// expected-error@+1 {{'pipeline_depth' makes queues, whose stages have the suggested layouts; remove 'shared_leading_dimension' [mathdx-pipeline]}}
[[mathdx::matmul(mm, small, {.pipeline_depth = 2, .shared_leading_dimension = {72, 72, 16}})]] __global__ void queued() {}
// expected-error@+1 {{its stages have the suggested layouts}}
[[mathdx::matmul(mm, piped, {.shared_leading_dimension = {72, 72, 128}})]] __global__ void pipelined() {}

[[mathdx::matmul(mm, small)]] __global__ void layouts() {
  mm.get_layout_gmem_a(64.0);  // expected-error {{a layout takes one integer leading dimension, strides{row, col}, or nothing [mathdx-leading-dimension]}}
  mm.get_layout_smem_b(64, 1); // expected-error {{a layout takes one integer leading dimension, strides{row, col}, or nothing}}
}
