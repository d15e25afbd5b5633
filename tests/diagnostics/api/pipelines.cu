// RUN: %verify %s
#include "common.hpp"

using pipeline = device_pipeline<float>;
constexpr auto nothing = [](auto&, auto) {};
constexpr auto same = [](float x) { return x; };

[[mathdx::matmul(mm, small)]] __global__ void unpiped(pipeline p) {
  mm.for_each_tile(p, nothing); // expected-error {{the product has no pipeline; add '.with_pipeline = true' to its descriptor [mathdx-pipeline]}}
}

[[mathdx::matmul(mm, piped)]] __global__ void arguments(pipeline p, float* raw, device_pipeline<complex<float>> pairs) {
  mm.for_each_tile(raw, nothing);   // expected-error {{the first argument must be the kernel's device_pipeline, not float *}}
  mm.for_each_tile(pairs, nothing); // expected-error {{must hold real values [mathdx-value-type]}}
  mm.for_each_tile(p, [](auto&) {}); // expected-error {{the epilogue must take (auto& acc, auto tile) [mathdx-epilogue]}}
  mm.for_each_tile(p, nothing, same, same, same); // expected-error {{for_each_tile takes two functors at most, for loading A and B [mathdx-functor]}}
  auto t = mm.get_tile(p, 1);       // expected-error {{get_tile takes (pipeline, i, j), with a shared pointer before i or a batch after j}}
  t.execute(raw);
  t.reset_tile(t.row, t.col);
  mm.get_tile(p, 0, 0).execute(raw); // expected-error {{a tile's execute takes 1 of this product's accumulators}}
}

[[mathdx::matmul(mm, piped)]] __global__ void outputs(device_pipeline<float, float, void> p, float* raw) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { // expected-note 0+ {{in instantiation of}}
    acc.store(tile.c());     // expected-error {{the pipeline has no C; give make_pipeline one, or store to tile.of(matrix)}}
    acc.store(tile.of(raw)); // expected-error {{of() takes a matrix_view, not float *}}
  });
}

[[mathdx::matmul(mm, piped, {.enable_input_streaming = true})]] __global__ void streams(pipeline p) {
  mm.for_each_tile(p, nothing, same); // expected-error {{a load functor sends the inputs through registers, which '.enable_input_streaming = true' forbids [mathdx-streaming]}}
}

[[mathdx::matmul(mm, piped, {.b_operands = 2})]] __global__ void gated(pipeline p) {
  mm.for_each_tile(p, nothing); // expected-error {{the epilogue must take (auto& acc0, auto& acc1, auto tile)}}
}

[[mathdx::matmul(mm, piped, {.split_k = 2})]] __global__ void split(pipeline p) {
  mm.get_tile(p, 0, 0); // expected-error {{with get_tile a block runs all of its tile's k, so it takes no 'split_k' [mathdx-pipeline]}}
}

[[mathdx::matmul(mm, piped, {.schedule = ping_pong})]] __global__ void two_consumers(pipeline p) {
  mm.get_tile(p, 0, 0); // expected-error {{get_tile has one tile for the whole block, so it takes no '.schedule = ping_pong'}}
}

[[mathdx::matmul(mm, piped, {.cluster = {2, 1}})]] __global__ void clustered(pipeline p) { mm.get_tile(p, 0, 0); }
