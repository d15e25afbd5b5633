// Declarations that the plugin defines.
// RUN: %compile -S --cuda-device-only -o - %s | FileCheck %s
#include <cuda_fp16.h>

#include "forms.hpp"

using pipeline = device_pipeline<__half, __half, float>;

// CHECK-DAG: .entry _Z5plain
[[mathdx::matmul(piped)]] __global__ void plain(pipeline p, float, const float beta = 1);
OF(128, plain)

// CHECK-DAG: .entry in_c(
extern "C" { [[mathdx::matmul(piped)]] __global__ void in_c(pipeline p, float alpha, float beta); }

// CHECK-DAG: .entry _Z7genericIfLi128E
template <class T, int N = 128, class = void>
[[mathdx::matmul(piped, {.size = {N, 128, 64}})]] __global__ void generic(pipeline p, T alpha, T beta);
OF(64, generic<float, 64>)
void launches(pipeline p) { generic<<<p.grid_dim(), p.block_dim(), p.shared_bytes()>>>(p, 1.f, 0.f); }

namespace inner {
[[mathdx::matmul(small)]] __device__ inline void packed(float, const __half*, const __half*, float, float*) noexcept;
[[mathdx::matmul(small)]] static __device__ void strided(float, const __half*, int, const __half*, int, float, float*, int);
}

// CHECK-DAG: .entry _Z5calls
// CHECK-DAG: mma.sync
__global__ void calls(const __half* a, const __half* b, float* c) {
  inner::packed(1, a, b, 0, c);
  inner::strided(1, a, 64, b, 64, 0, c, 16);
}
