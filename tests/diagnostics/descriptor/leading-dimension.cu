// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{leading_dimension of A is 32, but A is 32 x 64 and row_major, so needs at least 64 [mathdx-leading-dimension]}}
[[mathdx::matmul(mm, small, {.leading_dimension = {32, 64, 16}})]] __global__ void too_short() {}
// expected-error@+1 {{leading_dimension of C is 2000000000, but may be at most 16777215; pass a larger one at run time}}
[[mathdx::matmul(mm, small, {.leading_dimension = {64, 64, 2000000000}})]] __global__ void too_long() {}

[[mathdx::matmul(mm, small)]] __global__ void layouts() {
  mm.get_layout_gmem_a(64.0);  // expected-error {{a layout takes one integer leading dimension, or none [mathdx-leading-dimension]}}
  mm.get_layout_smem_b(64, 1); // expected-error {{a layout takes one integer leading dimension, or none}}
}
