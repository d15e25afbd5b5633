// RUN: %verify %s
// RUN: not %device -Rpass=mathdx %s 2>&1 | FileCheck %s
#include "common.hpp"

// expected-error@+1 {{products_per_block is 33, but must be from 1 to 32 [mathdx-products-per-block]}}
[[mathdx::matmul(mm, small, {.products_per_block = 33})]] __global__ void too_many() {}
// expected-error@+1 {{products_per_block is 3, but the block's 128 threads are not 3 equal groups of whole warps; 2 would pass, or a block of 192 threads}}
[[mathdx::matmul(mm, small, {.block_size = 128, .products_per_block = 3})]] __global__ void uneven() {}
// expected-error@+1 {{products_per_block is 16, but a block has named barriers for 14 groups of more than a warp; 8 would pass, or a block of 512 threads}}
[[mathdx::matmul(mm, small, {.block_dim = {64, 16}, .products_per_block = 16})]] __global__ void no_barriers() {}
// expected-error@+1 {{products_per_block is 3, but per_warp the block's 128 threads have 4; 4 would pass, or a block of 96 threads}}
[[mathdx::matmul(mm, small, {.block_size = 128, .execution = per_warp, .products_per_block = 3})]] __global__ void warps() {}
// expected-error@+1 {{products_per_block is 2, but a pipeline spreads its tiles and batches over blocks by itself; 1 would pass}}
[[mathdx::matmul(mm, piped, {.products_per_block = 2})]] __global__ void pipelined() {}

// The block comes from another attribute.
[[mathdx::matmul(whole, small, {.block_size = 128})]]
[[mathdx::matmul(parts, small, {.products_per_block = 3})]]  // expected-error {{are not 3 equal groups}}
__global__ void given_elsewhere() { whole.sync(); parts.sync(); }

[[mathdx::matmul(whole, small, {.size = {128, 128, 16}})]]
[[mathdx::matmul(warps, small, {.execution = per_warp, .products_per_block = 6})]]
__global__ void implied() { static_assert(whole.block_size == 192 && warps.products_per_block == 6); }

[[mathdx::matmul(twelve, small, {.block_size = 768, .products_per_block = 12})]]
[[mathdx::matmul(equal, small, {.products_per_block = 12})]]
[[mathdx::matmul(warps, small, {.shared = shared_none, .products_per_block = 24})]]
[[mathdx::matmul(three, small, {.shared = shared_none, .products_per_block = 3})]]  // expected-error {{the groups of 'three' need more named barriers than the kernel has left of its 16}}
__global__ void two_counts() { twelve.sync(); equal.sync(); warps.sync(); three.sync(); }

[[mathdx::matmul(mm, base, {.size = {128, 16, 16}, .block_size = 768, .products_per_block = 3})]]
[[mathdx::matmul(other, small, {.products_per_block = 8})]]
__global__ void no_turns() {
  other.sync();
  mm.turns();  // expected-error {{turns need 6 named barriers, but the groups of the kernel's products leave 3}}
}

// expected-error@+3 {{the block needs}}
// expected-note@+2 {{k = 448 would fit}}
// expected-note@+1 {{products_per_block = 7 would fit}}
[[mathdx::matmul(mm, base, {.size = {16, 16, 512}, .products_per_block = 8})]] __global__ void large() {}

// CHECK: 'mm' (64x16x16, f16 x f16 -> f32) on sm_90a: mma.sync{{.*}}, 2 products of 4x1 warps, 320 threads
// CHECK: not wgmma, because it needs a multiple of 128 threads and each product has 160; use block_size = 256
[[mathdx::matmul(mm, base, {.size = {64, 16, 16}, .block_size = 320, .products_per_block = 2})]] __global__ void plan() {}

[[mathdx::matmul(parts, base, {.size = {16, 16, 16}, .block_size = 64, .whole_rows = true, .products_per_block = 2})]]
[[mathdx::matmul(whole, base, {.size = {16, 16, 16}, .whole_rows = true})]]
__global__ void mixed() {
  auto [sa, sb] = parts.shared();
  auto acc = whole.get_accumulator();
  parts.execute(acc, sb);      // expected-error {{A belongs to a group of 64 threads, not of 32}}
  parts.execute(sa, sb, acc);  // expected-error {{the accumulator belongs to a group of 64 threads, not of 32}}
  acc.transform([](float x, float) { return x; }, parts.make_row_vector(0.F));  // expected-error {{the vector belongs to a group of 32}}
}
