// RUN: mathdx explain %s --html %t.html -- %flags --cuda-gpu-arch=sm_90a | FileCheck %s
// RUN: FileCheck %s --check-prefix PAGE < %t.html
// RUN: mathdx explain %s --json -- %flags --cuda-gpu-arch=sm_80 | FileCheck %s --check-prefix JSON
// RUN: %device -Rpass=mathdx %s 2>&1 | FileCheck %s --check-prefix REMARK
#include "queues.hpp"

[[mathdx::queue(room, tiles, {.producer = true, .cluster = 2})]] __global__ void kernel() {}

// CHECK: 'room' in kernel (128x64, f16, row_major) on sm_90a
// CHECK-NEXT: TMA from a producer, shared by 2 blocks
// CHECK-NEXT: 32 threads, 2 stages, {{[0-9]+}} shared bytes
// PAGE: A tile by bank: 128x64
// JSON: "attribute": "queue"
// JSON: "instruction": "cp.async"
// JSON: "producer": false
// REMARK: remark: 'room' (128x64, f16, row_major) on sm_90a: TMA from a producer
