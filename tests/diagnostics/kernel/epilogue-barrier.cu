// RUN: %verify %s
// RUN: %host --cuda-gpu-arch=sm_90a -Xclang -verify %s

// RUN: %device -fdiagnostics-parseable-fixits %s 2>&1 | FileCheck %s --implicit-check-not=fix-it:
// CHECK: fix-it:{{.*}}:5-{{[0-9]+}}:18}:"mm.sync"
// CHECK: fix-it:{{.*}}:5-{{[0-9]+}}:14}:"mm.copy_wait"
#include "common.hpp"

__device__ void helper() {
  __syncthreads(); // expected-warning {{'__syncthreads' needs the whole block}}
}

[[mathdx::matmul(mm, piped)]] __global__ void barriers(device_pipeline<float> p) {
  __syncthreads();
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note 3 {{the epilogue is passed here}}
    __syncthreads(); // expected-warning {{'__syncthreads' needs the whole block, but only the computing threads run an epilogue; use 'mm.sync' [mathdx-epilogue-barrier]}}
    copy_wait();     // expected-warning {{'copy_wait' needs the whole block, but only the computing threads run an epilogue; use 'mm.copy_wait'}}
    helper();
    mm.sync();
    mm.copy_wait();
    __syncwarp();
    __syncthreads(); // NOLINT(mathdx-epilogue-barrier)
  });
}
