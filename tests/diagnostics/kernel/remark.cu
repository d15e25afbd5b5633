// RUN: %cuda -fsyntax-only --cuda-gpu-arch=sm_90 --cuda-gpu-arch=sm_90a -Rpass=mathdx %s 2>&1 | FileCheck %s --check-prefixes=PLAIN,CHECK
// RUN: %device %s 2>&1 | count 0
#include "common.hpp"

// PLAIN: remark: 'mm' (128x128x64, f16 x f16 -> f32) on sm_90: mma.sync.m16n8k16.f32.f16.f16
// PLAIN: note: not wgmma, because the target is sm_90; build for sm_90a

// CHECK: remark: 'mm' (128x128x64, f16 x f16 -> f32) on sm_90a: wgmma.m64n128k16.f32.f16.f16, 8x1 warps, 384 threads, 3 stages, {{[0-9]+}} shared bytes, 64 accumulator registers [-Rpass=mathdx]
// CHECK-NOT: note:
[[mathdx::matmul(mm, piped, {.block_size = 256, .pipeline_depth = 3})]] __global__ void fastest() {}

// CHECK: remark: 'mm' (32x16x64, f16 x f16 -> f32) on sm_90a: mma.sync.m16n8k16.f32.f16.f16, {{.*}} no stages
// CHECK: note: not wgmma, because m is 32 and not a multiple of 64; use size = {64, 16, 64}
[[mathdx::matmul(mm, small)]] __global__ void short_tile() {}

// CHECK: note: not wgmma, because it needs 128 threads and the block has 64; use block_size = 128
[[mathdx::matmul(mm, base, {.size = {64, 64, 64}, .block_size = 64})]] __global__ void few_threads() {}

// CHECK: note: not wgmma, because 'leading_dimension' gives mm.shared() plain layouts; remove it
[[mathdx::matmul(mm, base, {.size = {64, 64, 64}, .leading_dimension = suggested})]] __global__ void plain() {}

// CHECK: remark: 'mm' (32x16x64, f32 x f32 -> f32) on sm_90a: fma.f32
// CHECK: note: not tensor cores, because no instruction does f32 x f32 -> f32; use tf32x3, or tf32 if 10 bits of mantissa are enough
[[mathdx::matmul(mm, small, {.precision = f32})]] __global__ void single() {}

// CHECK: remark: 'mm' (2 forms, f16 x f16 -> f32) on sm_90a: each launch takes one
// CHECK: note: 64x128x64 ping_pong: wgmma.m64n128k16.f32.f16.f16, 4x1 warps, 384 threads
// CHECK: note: 32x64x64 ping_pong swapped: wgmma.m64n32k16.f32.f16.f16
[[mathdx::matmul(mm, base, {.with_pipeline = true, .forms = {tile_form(64, 128, 64), tile_form(32, 64, 64)}})]]
__global__ void with_forms() {}
