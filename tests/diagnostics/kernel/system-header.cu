// Kernels and helpers in system headers are checked too, and an error appears once for all architectures.
// RUN: rm -rf %t && split-file %s %t
// RUN: not %cuda -c -o %t/out --cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90a -isystem %t %t/app.cu 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error:
// RUN: %device -isystem %t -fplugin-arg-mathdx-no-missing-wait -fplugin-arg-mathdx-no-epilogue-barrier %t/app.cu

// CHECK: library.hpp:6:14: error: 'sa' is used while a copy may still be filling it
// CHECK: app.cu:9:{{.*}} error: '__syncthreads' needs the whole block, but only the computing threads run an epilogue
// CHECK: note: the call leads here

//--- library.hpp
#include "kernel.hpp"

TILE __global__ void forgets(float* p) {
  TENSORS
  copy(ga, sa);
  mm.execute(sa, sb, acc);
}

//--- app.cu
#include <cub/block/block_reduce.cuh>
#include <library.hpp>

using reduction = cub::BlockReduce<float, 256>;

[[mathdx::matmul(mm, piped)]] __global__ void sums(device_pipeline<__half> p, float* out) {
  __shared__ reduction::TempStorage storage;
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    *out = reduction(storage).Sum(acc[0]);
  });
}
