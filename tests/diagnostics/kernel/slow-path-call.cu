// RUN: %verify %s
#include "common.hpp"

using acc_t = decltype(matmul_type<small>::get_accumulator());

// expected-warning@+1 {{'kept' is __noinline__, so its accumulator, fragment or vector goes to local memory; remove that [mathdx-slow-path]}}
__device__ __noinline__ void kept(acc_t& acc) { acc.clear(); }

__device__ void again(acc_t& acc, int n);
__device__ void relay(void* acc, int n) { again(*static_cast<acc_t*>(acc), n); }
__device__ void again(acc_t& acc, int n) {
  // expected-warning@+1 {{'again' recurses, so its accumulator, fragment or vector goes to local memory; write a loop}}
  if (n > 0) relay(&acc, n - 1);
}

template <int N>
__device__ void unrolled(acc_t& acc) {
  if constexpr (N > 0) unrolled<N - 1>(acc);
}
__device__ __noinline__ void has_no_registers(matmul_type<small> mm) { mm.sync(); }
__device__ __noinline__ void silenced(acc_t&) {} // NOLINT(mathdx-slow-path)

// expected-warning@+1 {{'apart' is __noinline__, so ptxas serialises its pipeline's WGMMA instructions, or fails; remove that [mathdx-slow-path]}}
__device__ __noinline__ void apart(matmul_type<piped> mm, const device_pipeline<__half>& p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

[[mathdx::matmul(mm, small)]] __global__ void kernel() {
  auto acc = mm.get_accumulator();
  unrolled<3>(acc);
}
