// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{unknown key 'sise'; did you mean 'size'? [mathdx-unknown-key]}}
[[mathdx::matmul(mm, base, {.sise = {8, 8, 8}})]] __global__ void misspelt() { mm.sync(); }
// expected-error@+1 {{unknown key 'BlockDim'; did you mean 'block_dim'?}}
[[mathdx::matmul(mm, small, {.BlockDim = 64})]] __global__ void other_style() {}
// expected-error@+2 {{unknown key 'colour' [mathdx-unknown-key]}}
// expected-note@+1 {{the keys are size, precision, data_type,}}
[[mathdx::matmul(mm, small, {.colour = 1})]] __global__ void invented() {}
