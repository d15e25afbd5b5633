// The checks of kernels know which threads share each of several products.
// RUN: %verify %s
#include "common.hpp"

#define PAIR [[mathdx::matmul(mm, small, {.precision = f32, .block_dim = {64, 2}, .products_per_block = 2})]]
#define OWN_A make_tensor(p + threadIdx.y * mm.a_size, mm.get_layout_gmem_a())

PAIR __global__ void whole_groups_leave(float* p, int count) {
  if (blockIdx.x * 2 + threadIdx.y >= count) return;
  auto [sa, sb] = mm.shared();
  mm.copy(OWN_A, sa);
  mm.copy_wait();
  if (mm.product_index() == 1) mm.execute(sa, sb);
}

PAIR __global__ void half_a_group(float* p) {
  auto [sa, sb] = mm.shared();
  // expected-error@+2 {{all threads of the product must call 'execute' together, but only some reach it}}
  // expected-note@+1 {{this differs between threads 0 and 32}}
  if (threadIdx.x < 32) mm.execute(sa, sb);
}

PAIR __global__ void copied_by_the_block(float* p) {
  auto [sa, sb] = mm.shared();
  copy(make_tensor(p, mm.get_layout_gmem_a()), sa);  // expected-error {{'sa' differs between threads 0 and 64; use mm.copy}}
}

PAIR __global__ void chosen_by_warp(float* p) {
  auto [sa, sb] = mm.shared();
  // expected-error@+1 {{differs between threads 0 and 32; choose it by mm.product_index()}}
  mm.copy(make_tensor(p + threadIdx.x / 32 * mm.a_size, mm.get_layout_gmem_a()), sa);
}

PAIR __global__ void in_a_local_array() {
  float a[mm.a_size];  // expected-note {{it is declared here}}
  mm.execute(a, mm.shared().b);  // expected-error {{[mathdx-local-operand]}}
}

PAIR __global__ void refilled(float* p) {
  auto [sa, sb] = mm.shared();
  mm.execute(sa, sb);  // expected-note {{they read it here}}
  mm.copy(OWN_A, sa);  // expected-error {{'sa' is refilled while other threads may still be reading it; call __syncthreads() or mm.sync()}}
}

// All groups read one B, which the block copies.
PAIR __global__ void common_operand(float* p) {
  __shared__ float memory[mm.b_size];
  auto [sa, unused] = mm.shared();
  const auto b = make_tensor(memory, mm.get_layout_smem_b());
  const auto from = make_tensor(p, mm.get_layout_gmem_b());
  copy(from, b);  // expected-note {{they write it here}}
  mm.copy_wait();
  // expected-error@+2 {{'b' is read while other threads may still be writing it; the barrier between is only a group's, so call copy_wait() first}}
  // expected-note@+1 {{they read it here}}
  mm.execute(sa, b);
  mm.sync();
  copy(from, b);  // expected-error {{'b' is refilled while other threads may still be reading it; the barrier between is only a group's, so call __syncthreads() first}}
}

PAIR __global__ void common_operand_with_barriers(float* p) {
  __shared__ float memory[mm.b_size];
  const auto b = make_tensor(memory, mm.get_layout_smem_b());
  copy(make_tensor(p, mm.get_layout_gmem_b()), b);
  mm.copy_wait();
  __syncthreads();
  mm.execute(mm.shared().a, b);
  __syncthreads();
  clear(b);
}

PAIR __global__ void own_barriers() {
  mm.sync();  // expected-note 3 {{the library uses it here}}
  __barrier_sync_count(12, 64);
  __barrier_sync_count(13, 64);  // expected-error {{barrier 13 is the library's, which has those from 13 up; number yours from 1 to 12 [mathdx-unplaced]}}
  asm volatile("bar.sync 14, 64;");                  // expected-error {{barrier 14 is the library's}}
  asm volatile("bar.arrive %0, 64;" ::"n"(7 + 7));  // expected-error {{barrier 14 is the library's}}
}

[[mathdx::matmul(thirds, small, {.block_size = 192, .products_per_block = 3})]] __device__ void helper() {
  thirds.sync();  // expected-error {{this product of 64 threads is not the kernel's own, so it shares its barrier with one of 96}}
}

[[mathdx::matmul(mm, small, {.block_size = 192, .products_per_block = 2})]] __global__ void beside_a_helper() {
  mm.sync();  // expected-note {{the other product uses the barrier here}}
  helper();
}
