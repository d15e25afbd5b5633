// RUN: %verify %s
// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_80 -Xclang -verify %s
#include "common.hpp"

constexpr descriptor turned = merge(piped, {.size = {64, 64, 32}, .block_size = 128, .pipeline_depth = 2, .schedule = ping_pong});
constexpr descriptor second = merge(base, {.size = {64, 64, 32}});
using pipeline = device_pipeline<__half>;

#define BOTH(d) [[mathdx::matmul(mm, turned)]] [[mathdx::matmul(other, d)]]

BOTH(second) __global__ void accumulator_outside(pipeline p) {
  auto [sa, sb] = other.shared();
  auto total = other.get_accumulator(); // expected-note {{it is made here}}
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note {{the epilogue is passed here}}
    other.execute(sa, sb, total); // expected-error {{two groups run a ping_pong epilogue in turn, but only the first holds 'total', which another product made outside it; make it inside the epilogue, or use '.schedule = cooperative' [mathdx-epilogue-product]}}
    total.clear();
  });
}

template <class Vector>
__device__ void save(const Vector& values, float* out) {
  values.store(out); // expected-error {{only the first holds 'values'}}
}

BOTH(second) __global__ void vector_and_fragment(pipeline p, float* out) {
  auto bias = other.make_row_vector(1.f); // expected-note {{it is made here}}
  const auto narrow = other.get_accumulator().as<float>(); // expected-note {{it is made here}}
  mm.for_each_tile(p, [=](auto& acc, auto tile) { // expected-note 2 {{the epilogue is passed here}}
    save(bias, out);
    copy_fragment(narrow, make_tensor(out, other.get_layout_gmem_c())); // expected-error {{only the first holds 'narrow'}}
  });
}

constexpr descriptor queued = merge(second, {.pipeline_depth = 2});

BOTH(queued) __global__ void queue_and_turns(pipeline p, b_source<queued> b) {
  auto tiles = other.queue_b(b); // expected-note {{it is made here}}
  auto turns = other.turns();    // expected-note {{it is made here}}
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note 2 {{the epilogue is passed here}}
    tiles.push(0, 0); // expected-error {{only the first holds 'tiles'}}
    turns.take();     // expected-error {{only the first holds 'turns'}}
    turns.pass();
    tiles.pop();
  });
}

constexpr descriptor together = merge(turned, {.schedule = cooperative});

BOTH(together) __global__ void cooperative_inside(pipeline p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note {{the epilogue is passed here}}
    other.sync(); // expected-error {{'sync' belongs to a cooperative pipeline, which has only the first of the two groups that run a ping_pong epilogue in turn; use 'mm' here, or give both products one schedule [mathdx-epilogue-product]}}
    other.get_accumulator().clear();
  });
}

// The rest are right.

BOTH(second) __global__ void made_inside(pipeline p, float* out) {
  auto [sa, sb] = other.shared();
  auto before = other.get_accumulator();
  auto bias = mm.make_col_vector(1.f);
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([](float x, float b) { return x + b; }, bias);
    other.execute(sa, sb).store(make_tensor(out, other.get_layout_gmem_c()));
  });
  before.store(make_tensor(out, other.get_layout_gmem_c()));
}

BOTH(turned) __global__ void both_ping_pong(pipeline p) {
  auto zeros = other.get_accumulator();
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    other.sync();
    zeros.clear();
  });
}

[[mathdx::matmul(mm, together)]] [[mathdx::matmul(other, second)]] __global__ void one_group(pipeline p) {
  auto total = other.get_accumulator();
  mm.for_each_tile(p, [&](auto& acc, auto tile) { total.clear(); });
}
