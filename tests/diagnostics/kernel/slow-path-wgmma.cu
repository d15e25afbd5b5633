// RUN: %verify %s
// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_90a -DNDEBUG -DONLY_ASSERTS -Werror %s

// The warning comes from the pass for sm_90a, whatever else is built.
// RUN: %cuda -fsyntax-only --cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90a --cuda-gpu-arch=sm_100 -DONLY_ASSERTS %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// CHECK: warning: 'assert' cannot be inlined
#include <cuda_fp16.h>

#include <cassert>
#include <cstdio>

#include "common.hpp"

constexpr descriptor wide = merge(base, {.size = {64, 64, 64}});

__device__ void require_row(int row) {
  assert(row >= 0); // expected-warning {{'assert' cannot be inlined, so ptxas serialises this kernel's WGMMA instructions; use `if (!condition) __trap();`, or build with -DNDEBUG [mathdx-slow-path]}}
}

[[mathdx::matmul(mm, piped)]] __global__ void asserts(device_pipeline<__half> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { require_row(tile.row); }); // expected-note {{the kernel uses WGMMA here}}
}

#ifndef ONLY_ASSERTS
[[mathdx::matmul(mm, wide)]] __global__ void prints(void (*callback)()) {
  auto [sa, sb] = mm.shared();
  auto acc = mm.execute(sa, sb); // expected-note 2 {{the kernel uses WGMMA here}}
  acc.transform([](float x) { return printf("%f", x); }); // expected-warning {{'printf' cannot be inlined}}
  callback(); // expected-warning {{a call through a pointer cannot be inlined}}
}

__device__ int paths(int n) {
  return n < 2 ? 1 : paths(n - 1) + paths(n - 2); // expected-warning {{a recursive call cannot be inlined, so ptxas serialises this kernel's WGMMA instructions; write a loop [mathdx-slow-path]}}
}

[[mathdx::matmul(mm, wide)]] __global__ void recurses(int* p) {
  auto [sa, sb] = mm.shared();
  *p = paths(*p);
  mm.execute(sa, sb); // expected-note {{the kernel uses WGMMA here}}
}

constexpr descriptor odd = merge(base, {.size = {32, 32, 20}, .pipeline_depth = 2});

[[mathdx::matmul(mm, odd)]] __global__ void short_rows(a_source<odd> a) {
  auto queue = mm.queue_a(a); // expected-warning {{the tile of A is 40 bytes along its contiguous direction, so this queue can use neither TMA nor 16-byte copies}}
  auto without_source = mm.queue_b();
}
#endif

// The rest keep their speed.

__device__ __noinline__ void outlined(int* p) { atomicAdd(p, 1); }

constexpr int bits(int n) { return n < 2 ? 0 : 1 + bits(n / 2); }

[[mathdx::matmul(mm, wide)]] __global__ void harmless(int* p) {
  auto [sa, sb] = mm.shared();
  assert(mm.m == 64);
  if (*p < 0) __trap();
  outlined(p + bits(mm.m));
  mm.execute(sa, sb);
}

[[mathdx::matmul(mm, wide)]] __global__ void plain_layouts(int* p) {
  __shared__ __half a[mm.a_size], b[mm.b_size];
  assert(*p > 0);
  mm.execute(a, b);
}
