// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{'transpose_mode' and 'arrangement' are both given, but say the same thing; keep 'arrangement' [mathdx-conflict]}}
[[mathdx::matmul(mm, small, {.transpose_mode = {transposed, transposed}})]] __global__ void orders() {}
// expected-error@+1 {{'block_size' and 'block_dim' are both given in one part; keep one}}
[[mathdx::matmul(mm, small, {.block_dim = {64}, .block_size = 64})]] __global__ void blocks() {}
