// The checks report a mistake once for all forms, and their advice works without a tile.
// RUN: %verify %s
// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_86 -Xclang -verify %s
// RUN: not %device -fdiagnostics-parseable-fixits %s 2>&1 | grep fix-it | FileCheck %s
// CHECK: "t.sync"
// CHECK-NOT: fix-it
#include <cuda_fp16.h>

#include "common.hpp"

constexpr descriptor open =
    merge(base, {.with_pipeline = true, .forms = {tile_form(128, 256, 64), tile_form(64, 32, 64), tile_form(16, 64, 64)}});
#define KERNEL(name) [[mathdx::matmul(mm, open)]] __global__ void name(device_pipeline<__half> p, float* out)

constexpr auto plus = [](float x, float y) { return x + y; };

KERNEL(block_barrier) {
  mm.for_each_tile(p, [&](auto& acc, auto t) {  // expected-note {{the epilogue is passed here}}
    __syncthreads();  // expected-error {{only the computing threads run an epilogue; use 't.sync'}}
  });
  mm.for_each_tile(p, [&](auto& acc, auto) {  // expected-note {{the epilogue is passed here}}
    __syncthreads();                          // expected-error {{use 'tile.sync'}}
  });
}

KERNEL(thread_index) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {  // expected-note {{the epilogue is passed here}}
    // expected-error@+1 {{run the epilogue of some forms in turn, and this test singles out threads of only one; use tile.thread_rank()}}
    if (threadIdx.x == 0) *out = 1;
    if (tile.thread_rank() == 0) *out = 2;
  });
}

KERNEL(no_barrier) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    auto staged = make_tensor(mm.extra_shared<__half>(), make_layout<tile.m, tile.n>());
    acc.store(staged);            // expected-note {{they write it here}}
    tile.copy(staged, tile.c());  // expected-error {{call tile.sync() first [mathdx-missing-barrier]}}
    tile.copy_wait();
  });
}

KERNEL(divergent) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    // expected-note@+1 0+ {{}}
    if (tile.thread_rank() < 32) acc.reduce_rows(plus).store(out + tile.col);  // expected-error {{[mathdx-divergent-call]}}
  });
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    // expected-note@+1 0+ {{}}
    if (tile.thread_rank() < 64) tile.sync();  // expected-error {{[mathdx-divergent-call]}}
  });
}

KERNEL(second_product) {
  using other = matmul_type<merge(small, {.block_size = 128})>;
  mm.for_each_tile(p, [&](auto& acc, auto tile) {  // expected-note {{the epilogue is passed here}}
    other{}.sync();  // expected-error {{give the pipeline a 'size', make this an attribute of the kernel}}
  });
}

// On sm_86 the widest form does not fit beside these, but the others do.
KERNEL(right) {
  __shared__ float own[2048];
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    own[tile.thread_rank()] = acc.reduce(plus);
    tile.sync();
    if (tile.thread_rank() < 128) *out = own[tile.thread_rank() + 1];
    if (tile.rows > 3) acc.reduce_cols(plus, tile.reduction_buffer()).store(out + tile.row);
  });
}
