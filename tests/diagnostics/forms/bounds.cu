// The attribute sets launch bounds unless the user did, and keeps a pipeline in the kernel's parameters.
// RUN: %cuda -Werror --cuda-gpu-arch=sm_90a --cuda-device-only -O1 -S -o - %s | FileCheck %s
#include "common.hpp"

extern "C" {

// CHECK-LABEL: .entry unbounded
// CHECK-NOT: .maxntid
[[mathdx::matmul(mm, small, {.block_size = 96})]] __global__ void unbounded() {}

// CHECK-LABEL: .entry promised
// CHECK: .maxntid 96
[[mathdx::matmul(mm, small, {.block_dim = {32, 3}, .static_block_dim = true})]] __global__ void promised() {}

// CHECK-LABEL: .entry own
// CHECK: .maxntid 256
__global__ void __launch_bounds__(256) own();
[[mathdx::matmul(mm, small, {.block_size = 96, .static_block_dim = true})]] __global__ void own() {}

// CHECK-LABEL: .entry pipelined
// CHECK: .maxntid 384
// CHECK: .minnctapersm 1
// CHECK-NOT: .local
// CHECK: cvta.param
[[mathdx::matmul(mm, piped, {.block_size = 256})]] __global__ void pipelined(device_pipeline<float> p, const void** address) {
  static_assert(std::is_const_v<decltype(p)>);
  *address = &p;
}

// A pipelined kernel may start before the previous one ends, and waits for it before any code of the user's.
// CHECK-LABEL: .entry waits_first
// CHECK: griddepcontrol.wait
// CHECK: st.global
__global__ [[mathdx::matmul(mm, piped)]] void waits_first(int* out) { *out = 1; }

// CHECK-LABEL: .entry bodyless
// CHECK: griddepcontrol.wait
[[mathdx::matmul(piped)]] __global__ void bodyless(device_pipeline<float>, float, float);

// CHECK-LABEL: .entry completed
// CHECK: .maxntid 384
// CHECK: .minnctapersm 1
[[mathdx::matmul(mm, piped, {.block_size = 256})]] __global__ void __launch_bounds__(384) completed() {}

}
