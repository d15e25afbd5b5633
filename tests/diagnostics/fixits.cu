// Applying the fix-its leaves a file that compiles without a word.
// RUN: grep -v '^//' %s > %t.cu
// RUN: %device -Xclang -fixit -Xclang -fix-what-you-can %t.cu 2> %t.log || true
// RUN: FileCheck %s < %t.cu
// RUN: %device -Werror %t.cu
#include "common.hpp"

// CHECK: (mm, base, {.size = {8, 8, 8}})]] __global__ void misspelt
[[mathdx::matmul(mm, base, {.sise = {8, 8, 8}})]] __global__ void misspelt() {}
// CHECK: (mm, small, {.block_size = 64})]] __global__ void repeated
[[mathdx::matmul(mm, small, {.block_size = 64, .block_size = 64})]] __global__ void repeated() {}
// CHECK: (mm, small)]] __global__ void unnamed
[[mathdx::matmul(small)]] __global__ void unnamed() { mm.sync(); }
// CHECK: mathdx::matmul(mm, small)]] __global__ void unscoped
[[matmul(mm, small)]] __global__ void unscoped() {}
// CHECK: .alignment = {2, 4, 4}, .global_memory_alignment = 16}
[[mathdx::matmul(mm, small, {.alignment = {1, 12, 2}, .global_memory_alignment = 256})]] __global__ void aligned() {}
// CHECK: .leading_dimension = {64, 72, 16}
[[mathdx::matmul(mm, small, {.leading_dimension = {32, 72, -1}})]] __global__ void strided() {}
// CHECK: .block_size = 64, .execution
[[mathdx::matmul(mm, small, {.block_size = 48, .execution = per_warp})]] __global__ void warps() {}
// CHECK: .pipeline_depth = 2, .split_k = 64}
[[mathdx::matmul(mm, piped, {.pipeline_depth = 1, .split_k = 100})]] __global__ void ranges() {}
// CHECK: .precision = {i8, i8, i32}
[[mathdx::matmul(mm, small, {.precision = {i8, i8, f32}})]] __global__ void sums() {}
// CHECK: .arrangement = {row_major, row_major, row_major}
[[mathdx::matmul(mm, small, {.arrangement = row_major})]] __global__ void one_order() {}

// CHECK: .arrangement = {row_major, col_major, col_major}, .conjugate = {true, false}}
// CHECK-NEXT: __global__ void blas
[[mathdx::matmul(mm, {.size = {8, 8, 8}, .precision = f32, .data_type = data_type::complex,
                      .transpose_mode = {conj_transposed, non_transposed}})]]
__global__ void blas() {}
