// RUN: %verify %s
#include "common.hpp"

constexpr descriptor tile = merge(base, {.size = {64, 64, 16}, .precision = f64});
constexpr descriptor sliced = merge(tile, {.with_pipeline = true, .mantissa_bits = 53});

// expected-error@+1 {{mantissa_bits is 54, but must be from 8 to 53 [mathdx-mantissa-bits]}}
[[mathdx::matmul(mm, sliced, {.mantissa_bits = 54})]] __global__ void too_many() {}
// expected-error@+1 {{'mantissa_bits' is for f64 inputs, not f16 and f16; '.precision = f64' would pass}}
[[mathdx::matmul(mm, piped, {.mantissa_bits = 24})]] __global__ void halves() {}
// expected-error@+1 {{'mantissa_bits' is for real products}}
[[mathdx::matmul(mm, sliced, {.data_type = data_type::complex, .mantissa_bits = 53})]] __global__ void pairs() {}
// expected-error@+1 {{needs tensor cores, and those a whole warp; '.execution = per_warp' would pass}}
[[mathdx::matmul(mm, tile, {.size = {4, 4, 4}, .execution = per_thread, .mantissa_bits = 53})]] __global__ void alone() {}
// expected-warning@+1 {{on sm_90a, f64 itself multiplies a tile faster than i8 slices do}}
[[mathdx::matmul(mm, tile, {.mantissa_bits = 53})]] __global__ void unpiped() {}
// expected-error@+1 {{'mantissa_bits' serves one B; '.b_operands = 1' would pass}}
[[mathdx::matmul(mm, sliced, {.b_operands = 2, .mantissa_bits = 53})]] __global__ void gated() {}
// expected-error@+1 {{'.batch_invariant = false' would pass}}
[[mathdx::matmul(mm, sliced, {.batch_invariant = true, .mantissa_bits = 53})]] __global__ void invariant() {}
// expected-error@+1 {{'.triangle = matrix_part::whole' would pass}}
[[mathdx::matmul(mm, sliced, {.triangle = lower, .mantissa_bits = 53})]] __global__ void triangular() {}

[[mathdx::matmul(mm, sliced)]] __global__ void calls(device_pipeline<double> p) {
  mm.get_tile(p, 0, 0); // expected-error {{get_tile runs k itself, so it takes no 'mantissa_bits'; use for_each_tile}}
  mm.for_each_tile(p, [](auto&, auto) {}, [](double x) { return x; }); // expected-error {{no load functor could see them}}
}

// What the errors offer.
[[mathdx::matmul(mm, sliced, {.data_type = data_type::real, .b_operands = 1, .batch_invariant = false, .triangle = matrix_part::whole})]]
__global__ void passes(device_pipeline<float, double, float> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}
