// RUN: %verify %s
#include "kernel.hpp"

TILE __global__ void stored_early(float* p) {
  TENSORS
  mm.execute_async(sa, sb, acc); // expected-note {{the product starts here}}
  acc.store(gc); // expected-error {{'acc' is used while its product may still be running; call acc.wait() first [mathdx-unfinished-product]}}
  acc.store(gc);
}

TILE __global__ void indexed_early(float* p) {
  TENSORS
  auto sums = mm.execute_async(sa, sb); // expected-note {{the product starts here}}
  if (threadIdx.x == 0) *p = sums[0]; // expected-error {{'sums' is used while}}
}

TILE __global__ void assigned(float* p) {
  TENSORS
  for (int i = 0; i < 2; ++i) {
    acc = mm.execute_async(sa, sb); // expected-note {{the product starts here}}
    acc.transform([](float x) { return 2 * x; }); // expected-error {{'acc' is used while}}
  }
}

__device__ void write(const auto& acc, auto to) { acc.store(to); } // expected-note {{the call leads here}}

TILE __global__ void through_helpers(float* p) {
  TENSORS
  auto& alias = acc;
  const auto start = [&] { mm.execute_async(sa, sb, alias); }; // expected-note {{the product starts here}}
  start();
  write(acc, gc); // expected-error {{'acc' is used while}}
}

TILE __global__ void after_the_loop(float* p, int steps) {
  TENSORS
  for (int i = 0; i < steps; ++i) mm.execute_async(sa, sb, acc); // expected-note {{the product starts here}}
  acc.store(gc); // expected-error {{'acc' is used while}}
}

// The rest are right.

TILE __global__ void waited(float* p) {
  TENSORS
  const auto other = mm.get_accumulator();
  mm.execute_async(sa, sb, acc);
  mm.execute_async(sa, sb, acc);
  const auto later = [&] { acc.store(gc); };
  other.store(gc);
  *p = acc.size();
  acc.wait();
  later();
}

// Products end in order, and a lambda may hold the wait.
TILE __global__ void waited_otherwise(float* p) {
  TENSORS
  mm.execute_async(sa, sb, acc);
  auto second = mm.execute_async(sa, sb);
  second.wait();
  *p = acc[0];
  const auto finish = [&] { acc.wait(); };
  mm.execute_async(sa, sb, acc);
  finish();
  *p = acc[0];
}
