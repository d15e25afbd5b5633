// RUN: %verify %s
#include "common.hpp"

#define QUEUED [[mathdx::matmul(mm, small, {.pipeline_depth = 2})]]
#define PIPED [[mathdx::matmul(mm, piped)]]

QUEUED __global__ void two_queues() {
  auto a = mm.queue_a();
  auto gate = mm.queue_b(); // expected-note {{the memory is claimed here}}
  auto up = mm.queue_b(); // expected-error {{'queue_b' claims shared memory that an earlier 'queue_b' of this product still holds; end that one's scope first, or give the kernel a second attribute [mathdx-memory-claim]}}
}

__device__ auto make_queue(auto mm) { return mm.queue_a(); } // expected-note {{the memory is claimed here}}
__device__ void use_queue(auto mm) { auto a = mm.queue_a(); } // expected-note {{the call leads here}}

QUEUED __global__ void through_helpers() {
  auto a = make_queue(mm);
  use_queue(mm); // expected-error {{'queue_a' claims shared memory}}
}

QUEUED __global__ void beside_tensors() {
  auto [sa, sb] = mm.shared(); // expected-note {{the memory is claimed here}}
  auto a = mm.queue_a(); // expected-error {{that an earlier 'shared()' of this product still holds}}
}

PIPED __global__ void two_tiles(device_pipeline<__half> p) {
  auto first = mm.get_tile(p, 0, 0); // expected-note 2 {{the memory is claimed here}}
  { auto second = mm.get_tile(p, 0, 1); } // expected-error {{'get_tile' claims shared memory}}
  mm.for_each_tile(p, [](auto& acc, auto tile) {}); // expected-error {{'for_each_tile' claims shared memory}}
}

PIPED __global__ void in_epilogue(device_pipeline<__half> p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note {{the epilogue is passed here}}
    auto again = mm.get_tile(p, 0, 0); // expected-error {{'get_tile' needs the whole block and stages of its own, so it cannot run in an epilogue; give the kernel a second attribute}}
  });
}

// The rest are right.

QUEUED __global__ void in_turn(int rounds) {
  { auto [sa, sb] = mm.shared(); }
  use_queue(mm);
  for (int i = 0; i < rounds; ++i) auto a = mm.queue_a();
  auto a = mm.queue_a(), b = mm.queue_a(); // NOLINT(mathdx-memory-claim)
}

PIPED [[mathdx::matmul(second, small, {.pipeline_depth = 2})]] __global__ void queues_in_epilogue(device_pipeline<__half> p) {
  { auto tile = mm.get_tile(p, 0, 0); }
  mm.for_each_tile(p, [&](auto& acc, auto tile) { auto b = second.queue_b(); });
}
