// RUN: %verify %s
#include "common.hpp"

int rows = 8;
descriptor changing = small;

// expected-error@+1 {{the value of 'size' must be a constant expression [mathdx-not-constant]}}
[[mathdx::matmul(mm, base, {.size = {rows, 8, 8}})]] __global__ void variable() { mm.sync(); }
// expected-error@+1 {{the descriptor must be a constant expression}}
[[mathdx::matmul(mm, changing)]] __global__ void whole() { mm.sync(); }
