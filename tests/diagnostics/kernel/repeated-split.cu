// RUN: %verify %s
#include "common.hpp"

#define SPLIT [[mathdx::matmul(mm, piped, {.split_k = 2})]]
constexpr auto nothing = [](auto& acc, auto tile) {};

SPLIT __global__ void twice(device_pipeline<__half> p) {
  mm.for_each_tile(p, nothing); // expected-note {{it runs here}}
  mm.for_each_tile(p, nothing); // expected-error {{'p' runs a second time, but with '.split_k = 2' its workspace serves one pass; remove the key, or give each pass a pipeline parameter of its own [mathdx-repeated-split]}}
}

SPLIT __global__ void in_a_loop(device_pipeline<__half> p, int passes) {
  // expected-note@+1 {{it runs here, in the loop's previous round}}
  for (int i = 0; i < passes; ++i) mm.for_each_tile(p, nothing); // expected-error {{'p' runs a second time}}
}

// The rest are right.

SPLIT __global__ void once_each(device_pipeline<__half> p, device_pipeline<__half> q, bool plain) {
  if (plain) mm.for_each_tile(p, nothing);
  if (!plain) mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
  for (int i = 0; i < 1; ++i) mm.for_each_tile(q, nothing);
}

[[mathdx::matmul(mm, piped)]] __global__ void not_split(device_pipeline<__half> p) {
  for (int i = 0; i < 2; ++i) mm.for_each_tile(p, nothing);
}
