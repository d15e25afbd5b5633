// RUN: %verify %s
#include "common.hpp"

constexpr auto add = [](float x, float y) { return x + y; };
constexpr descriptor tall = merge(small, {.size = {64, 32, 32}, .block_size = 128});
using buffer_type = reduction_buffer<matmul_type<tall>{}>;

__device__ buffer_type everywhere; // expected-note {{it is declared here}}
__device__ void total(const auto& acc, auto& given) { acc.reduce_cols(add, given); } // expected-error {{buffer 'given' is a local variable}}

[[mathdx::matmul(mm, tall)]] __global__ void misplaced(buffer_type* allocated) {
  const auto acc = mm.get_accumulator();
  reduction_buffer<mm> local; // expected-note 2 {{it is declared here}}
  acc.reduce_cols(add, local); // expected-error {{the reduction's buffer 'local' is a local variable, so each thread has its own; declare it __shared__ [mathdx-reduction-buffer]}}
  total(acc, local);
  acc.reduce_cols(add, everywhere); // expected-error {{is in global memory, so all blocks share it}}
  acc.reduce_cols(add, *allocated); // expected-error {{is in global memory}}
}

[[mathdx::matmul(mm, tall)]] __global__ void right() {
  const auto acc = mm.get_accumulator();
  __shared__ reduction_buffer<mm> buffers[2];
  total(acc, buffers[1]);
  acc.reduce_cols(add, *mm.extra_shared<reduction_buffer<mm>>());
}
