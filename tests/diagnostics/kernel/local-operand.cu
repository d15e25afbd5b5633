// RUN: %verify %s
#include <cuda_fp16.h>

#include "common.hpp"

[[mathdx::matmul(mm, small)]] __global__ void local() {
  __half own[mm.a_size]; // expected-note {{it is declared here}}
  auto [sa, sb] = mm.shared();
  const auto a = make_tensor(own, mm.suggest_layout_smem_a());
  mm.execute(a, sb); // expected-error {{a per_block product reads its operands from shared memory, but 'own' is a local array, so each thread has its own; declare it __shared__, or use mm.shared() [mathdx-local-operand]}}
}

// The rest are right.

[[mathdx::matmul(mm, small)]] __global__ void in_shared_memory(int stage) {
  alignas(1024) __shared__ __half tiles[2][mm.a_size];
  __half* stages[2] = {tiles[0], tiles[1]};
  auto [sa, sb] = mm.shared();
  mm.execute(make_tensor(stages[stage], mm.suggest_layout_smem_a()), sb);
  decltype(sa) both[2] = {sa, sa};
  mm.execute(both[stage], sb);
  mm.execute(*both, sb);
}

[[mathdx::matmul(mm, base, {.size = {2, 2, 2}, .execution = per_thread})]] __global__ void each_thread() {
  __half a[4]{}, b[4]{};
  mm.execute(make_tensor(a, mm.get_layout_gmem_a()), make_tensor(b, mm.get_layout_gmem_b()));
}
