// RUN: %verify %s

// RUN: not %device -fdiagnostics-parseable-fixits %s 2>&1 | FileCheck %s --implicit-check-not=fix-it:
// CHECK: fix-it:{{.*}}:5-{{[0-9]+}}:18}:"mm.sync"
// CHECK: fix-it:{{.*}}:5-{{[0-9]+}}:14}:"mm.copy_wait"
#include <cooperative_groups.h>

#include "common.hpp"

__device__ void helper() {
  __syncthreads(); // expected-error {{'__syncthreads' needs the whole block}}
}

[[mathdx::matmul(mm, piped)]] __global__ void barriers(device_pipeline<float> p) {
  __syncthreads();
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note 3 {{the epilogue is passed here}}
    __syncthreads(); // expected-error {{'__syncthreads' needs the whole block, but only the computing threads run an epilogue; use 'mm.sync' [mathdx-epilogue-barrier]}}
    copy_wait();     // expected-error {{'copy_wait' needs the whole block, but only the computing threads run an epilogue; use 'mm.copy_wait'}}
    helper();
    mm.sync();
    mm.copy_wait();
    __syncwarp();
    __syncthreads(); // NOLINT(mathdx-epilogue-barrier)
  });
}

[[mathdx::matmul(mm, piped)]] __global__ void groups(device_pipeline<float> p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note {{the epilogue is passed here}}
    const auto block = cooperative_groups::this_thread_block();
    cooperative_groups::tiled_partition<32>(block).sync();
    block.sync(); // expected-error {{'sync' needs the whole block}}
  });
}

[[mathdx::matmul(mm, piped)]] __global__ void inline_ptx(device_pipeline<float> p) {
  asm volatile("bar.sync 0;");
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note 2 {{the epilogue is passed here}}
    asm volatile("bar.sync 0;"); // expected-error {{'bar.sync' needs the whole block, but only the computing threads run an epilogue; use 'mm.sync'}}
    asm volatile("membar.cta;\n\tbarrier.sync.aligned 0;" ::: "memory"); // expected-error {{'barrier.sync.aligned' needs the whole block}}
    asm volatile("bar.sync 1, 256;");
    asm volatile("bar.sync 1, %0;" ::"n"(256));
    asm volatile("bar.warp.sync 0xffffffff;");
  });
}
