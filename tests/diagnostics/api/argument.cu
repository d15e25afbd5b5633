// Clang's own errors stay out of our headers too.
// RUN: %verify %s
// RUN: not %device %s 2>&1 | FileCheck %s --implicit-check-not=include/mathdx
// RUN: not %device -fplugin-arg-mathdx-backtrace %s 2>&1 | FileCheck %s --check-prefix=FULL
#include "common.hpp"

// CHECK: [mathdx-argument]
// FULL: include/mathdx/{{.*}} error:
__global__ void unforeseen(char* memory) {
  slice_shared_memory<int>(memory); // expected-error {{'slice_shared_memory' cannot take these arguments: type 'int' cannot be used prior to '::'}}
}

[[mathdx::matmul(mm, piped)]] __global__ void own_mistake(device_pipeline<float> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { // expected-note 1+ {{in instantiation of}}
    // CHECK: error: no member named 'stow' in '{{.*}}{...}
    acc.stow(tile.c()); // expected-error {{no member named 'stow'}}
  });
}
