// Applying the fix-its of solvers and FFTs leaves a file that compiles without a word.
// RUN: grep -v '^//' %s > %t.cu
// RUN: %device -Xclang -fixit -Xclang -fix-what-you-can %t.cu 2> %t.log || true
// RUN: FileCheck %s < %t.cu
// RUN: %device -Werror %t.cu
#include "solvers_and_ffts.hpp"

// CHECK: {.precision = f32})]] __global__ void halves
[[mathdx::fft(f, points, {.precision = f16})]] __global__ void halves() {}
// CHECK: .signals_per_block = 8,
[[mathdx::fft(f, points, {.signals_per_block = 6, .block_size = 128, .execution = per_warp})]] __global__ void uneven() {}
// CHECK: .elements_per_thread = 4,
[[mathdx::fft(f, points, {.elements_per_thread = 2, .block_size = 64})]] __global__ void few_threads() {}
// CHECK: .size = {8, 8, 1}
[[mathdx::solve(s, square, {.size = {8, 4, 1}, .method = cholesky})]] __global__ void oblong() {}
// CHECK: .leading_dimension = {16, 20}
[[mathdx::solve(s, square, {.leading_dimension = {15, 20}})]] __global__ void strided() {}
// CHECK: .block_size = 64})]] __global__ void ragged
[[mathdx::solve(s, square, {.block_size = 48})]] __global__ void ragged() {}
// CHECK: .problems_per_block = 2}
[[mathdx::solve(s, square, {.block_size = 128, .problems_per_block = 3})]] __global__ void thirds() {}
