// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{split_k is 0, but must be from 1 to 64 [mathdx-split-k]}}
[[mathdx::matmul(mm, piped, {.split_k = 0})]] __global__ void none() {}
