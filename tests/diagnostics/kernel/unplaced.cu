// RUN: %verify %s
#include "common.hpp"

[[mathdx::matmul(mm, small)]] __device__ void not_a_kernel() {
  auto [sa, sb] = mm.shared(); // expected-error {{only a kernel reserves shared memory; pass this function a pointer, and call mm.shared(pointer) [mathdx-shared]}}
}

[[mathdx::matmul(mm, small)]] __device__ void given(void* memory) { auto [sa, sb] = mm.shared(memory); }

// A kernel's own product may be passed on.
__device__ void helper(auto mm) { auto [sa, sb] = mm.shared(); }
[[mathdx::matmul(mm, small)]] __global__ void kernel() { helper(mm); }

constexpr descriptor queued = merge(small, {.pipeline_depth = 2});
constexpr descriptor wider = merge(small, {.size = {32, 32, 64}, .block_size = 64});

[[mathdx::matmul(inner, queued)]] __device__ void own_queue() {
  auto a = inner.queue_a(); // expected-error {{only a kernel's own attributes have memory and barriers for 'queue_a', and 'inner' is a __device__ function's; make it an attribute of the kernel, and pass that to its helpers [mathdx-unplaced]}}
  auto b = inner.queue_b();
}
[[mathdx::matmul(mm, queued)]] __global__ void calls_it() { own_queue(); }

[[mathdx::matmul(mm, small)]] __global__ void beside_an_attribute() {
  auto [sa, sb] = matmul_type<wider>().shared(); // expected-error {{for 'shared()', and this product is none of them}}
}

__global__ void two_types() {
  auto [a1, b1] = matmul_type<small>().shared(); // expected-note {{the other product claims it here}}
  auto [a2, b2] = matmul_type<wider>().shared(); // expected-error {{'shared()' claims the same memory as another product}}
}

__global__ void pipeline_without_attribute(const __grid_constant__ device_pipeline<__half> p) {
  matmul_type<piped>().for_each_tile(p, [](auto& acc, auto tile) {}); // expected-error {{for 'for_each_tile', and this product is none of them}}
}

[[mathdx::matmul(mm, piped, {.schedule = ping_pong})]] __global__ void in_ping_pong(device_pipeline<__half> p, float* c) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note {{the epilogue is passed here}}
    constexpr matmul_type<wider> other;
    const auto zeros = other.get_accumulator();
    zeros.store(make_tensor(c, other.get_layout_gmem_c())); // expected-error {{'store' of a product that is not the kernel's own counts threads from the first}}
  });
}

[[mathdx::matmul(mm, small, {.block_size = 128})]] __global__ void one_barrier() {
  matmul_type<wider>().sync(); // expected-error {{this product of 64 threads is not the kernel's own, so it shares its barrier with one of 128}}
  mm.sync(); // expected-note {{the other product uses the barrier here}}
}

// The rest are right.

__global__ void one_type() {
  auto [a1, b1] = matmul_type<small>().shared();
  auto [a2, b2] = matmul_of<kernel>().shared();
  auto [a3, b3] = matmul_type<wider>().shared(matmul_type<wider>().extra_shared());
}

[[mathdx::matmul(mm, small, {.block_size = 64})]] __global__ void equal_barriers() {
  matmul_type<wider>().sync();
  mm.sync();
}
