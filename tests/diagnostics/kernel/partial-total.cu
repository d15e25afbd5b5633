// RUN: %verify %s
// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_80 -Xclang -verify %s
#include "common.hpp"

constexpr descriptor turned = merge(piped, {.size = {64, 64, 32}, .schedule = ping_pong, .whole_rows = true});
constexpr auto add = [](float x, float y) { return x + y; };
using pipeline = device_pipeline<__half>;

#define TURNS [[mathdx::matmul(mm, turned)]]
#define ADD_UP                       \
  auto total = mm.get_accumulator(); \
  mm.for_each_tile(p, [&](auto& acc, auto) { total.transform(add, acc); });
#define AT(pointer) make_tensor(pointer, make_layout<64, 64>())

TURNS __global__ void stored(pipeline p, float* out) {
  auto total = mm.get_accumulator();
  mm.for_each_tile(p, [&](auto& acc, auto) { total.transform(add, acc); }); // expected-note {{the epilogue changes it here}}
  total.transform([](float x) { return x / 2; });
  total.store(AT(out + blockIdx.x * 4096)); // expected-error {{two groups run a ping_pong epilogue in turn, so each holds a part of 'total', and in 'store' one would overwrite the other; store it with combine::add, or use '.schedule = cooperative' [mathdx-partial-total]}}
}

TURNS __global__ void of_rows(pipeline p, float* out) {
  auto sums = mm.make_row_vector(0.f);
  mm.for_each_tile(p, [&](auto& acc, auto) { sums.transform(add, acc.reduce_rows(add)); }); // expected-note {{changes it here}}
  sums.store(out); // expected-error {{each holds a part of 'sums'}}
}

TURNS __global__ void blended(pipeline p, matrix_view<float> out) {
  auto total = mm.get_accumulator();
  mm.for_each_tile(p, [&](auto& acc, auto) { axpby(1.f, acc, 1.f, total); }); // expected-note {{changes it here}}
  total.axpby(1.f, 1.f, get_tile(out, mm.c_dim, 0, 0)); // expected-error {{in 'axpby' one would overwrite the other}}
}

TURNS __global__ void by_element(pipeline p, float* out) {
  auto total = mm.get_accumulator();
  mm.for_each_tile(p, [&](auto& acc, auto) {
    for (int i = 0; i < total.size(); ++i) total[i] += acc[i]; // expected-note {{changes it here}}
  });
  total.map([](float x) { return -x; }).store(AT(out)); // expected-error {{[mathdx-partial-total]}}
}

// The rest are right.

TURNS __global__ void with_atomics(pipeline p, float* out) {
  ADD_UP
  atomicAdd(out, total.reduce(add));
  total.for_each([&](float x, int row, int col) { atomicAdd(out + row * 64 + col, x); });
}

TURNS __global__ void a_place_for_each(pipeline p, float* out) {
  ADD_UP
  total.store(AT(out + threadIdx.x / mm.block_size * 4096));
}

TURNS __global__ void a_branch_for_each(pipeline p, float* first, float* second) {
  ADD_UP
  if (threadIdx.x < mm.block_size) total.store(AT(first));
  else total.store(AT(second));
}

TURNS __global__ void replaced(pipeline p, float* out) {
  ADD_UP
  total.load(AT(out));
  total.store(AT(out + 4096));
}

TURNS __global__ void only_read(pipeline p, float* out) {
  auto bias = mm.get_accumulator();
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform(add, bias);
    acc[0] = bias[0];
    acc.store(tile.c());
  });
  bias.store(AT(out));
}

[[mathdx::matmul(mm, turned, {.schedule = cooperative})]] __global__ void one_group(pipeline p, float* out) {
  ADD_UP
  total.store(AT(out));
}

TURNS __global__ void combined(pipeline p, float* out) {
  auto total = mm.get_accumulator();
  auto sums = mm.make_row_vector(0.f);
  mm.for_each_tile(p, [&](auto& acc, auto) {
    total.transform(add, acc);
    sums.transform(add, acc.reduce_rows(add));
  });
  total.store(AT(out), combine::add);
  sums.store(out + 4096, 64, combine::add);
}
