// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{the descriptor has no 'size'; add one, such as '.size = {32, 16, 64}' [mathdx-missing-key]}}
[[mathdx::matmul(mm, base)]] __global__ void no_size() { mm.sync(); }
// expected-error@+2 {{the descriptor has no 'precision'}}
// expected-error@+1 {{the descriptor has no 'arrangement'}}
[[mathdx::matmul(mm, {.size = {8, 8, 8}})]] __global__ void only_size() {}
// expected-error@+1 {{the descriptor has no 'size'}}
using partial = matmul_type<base>;
