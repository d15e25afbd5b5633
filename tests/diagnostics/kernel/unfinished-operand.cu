// RUN: %verify %s
// Without WGMMA, a product ends within its call.
// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_80 %s
#include <cuda_fp16.h>

#include "common.hpp"

#define WIDE [[mathdx::matmul(mm, base, {.size = {64, 64, 32}})]]

WIDE __global__ void refilled(matrix_view<const __half> a) {
  auto [sa, sb] = mm.shared();
  auto acc = mm.execute_async(sa, sb); // expected-note {{the product starts here}}
  __syncthreads();
  copy(get_tile(a, mm.a_dim, 0, 1), sa); // expected-error {{'sa' is overwritten while a product may still be reading it; call the accumulator's wait(), and then a barrier, first [mathdx-unfinished-product]}}
  acc.wait();
}

// The rest are right.

WIDE __global__ void after_the_wait(matrix_view<const __half> a) {
  auto [sa, sb] = mm.shared();
  auto acc = mm.execute_async(sa, sb);
  acc.wait();
  __syncthreads();
  copy(get_tile(a, mm.a_dim, 0, 1), sa);
}

WIDE __global__ void another_buffer(matrix_view<const __half> a) {
  alignas(1024) __shared__ __half spare[mm.a_size];
  auto [sa, sb] = mm.shared();
  auto acc = mm.execute_async(sa, sb);
  copy(get_tile(a, mm.a_dim, 0, 1), make_tensor(spare, mm.suggest_layout_smem_a()));
  acc.wait();
}

[[mathdx::matmul(mm, small)]] __global__ void without_wgmma() {
  auto [sa, sb] = mm.shared();
  auto acc = mm.execute_async(sa, sb);
  __syncthreads();
  clear(sa);
  acc.wait();
}
