// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{b_operands is 3, but must be from 1 to 2 [mathdx-b-operands]}}
[[mathdx::matmul(mm, piped, {.b_operands = 3})]] __global__ void three() {}
// expected-error@+1 {{'b_operands' is a key of pipelines}}
[[mathdx::matmul(mm, small, {.b_operands = 2})]] __global__ void not_pipelined() {}
