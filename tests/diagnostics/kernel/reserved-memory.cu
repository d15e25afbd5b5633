// RUN: %verify %s
#include "common.hpp"

[[mathdx::matmul(mm, small)]] __device__ void not_a_kernel() {
  auto [sa, sb] = mm.shared(); // expected-error {{only a kernel reserves shared memory; pass this function a pointer, and call mm.shared(pointer) [mathdx-shared]}}
}

[[mathdx::matmul(mm, small)]] __device__ void given(void* memory) { auto [sa, sb] = mm.shared(memory); }

// A kernel's own product may be passed on.
__device__ void helper(auto mm) { auto [sa, sb] = mm.shared(); }
[[mathdx::matmul(mm, small)]] __global__ void kernel() { helper(mm); }
