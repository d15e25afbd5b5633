// RUN: %verify %s
#include "common.hpp"

// expected-error-re@+3 {{the 128 x 128 tile needs {{[0-9]+}} registers in each of 32 threads (512 of them for the accumulator), and on sm_90a each has 255 [mathdx-registers]}}
// expected-note@+2 {{m = 48 would fit}}
// expected-note@+1 {{block_size = 128 would fit}}
[[mathdx::matmul(mm, base, {.size = {128, 128, 16}, .block_size = 32})]] __global__ void few_threads() {}

[[mathdx::matmul(mm, base, {.size = {48, 128, 16}, .block_size = 32})]] __global__ void first_advice() {}
[[mathdx::matmul(mm, base, {.size = {128, 128, 16}, .block_size = 128})]] __global__ void second_advice() {}
