// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{precision of B is f16, but tf32x3 splits both inputs; tf32x3 would pass}}
[[mathdx::matmul(mm, base, {.size = {64, 64, 32}, .precision = {tf32x3, f16, f32}})]] __global__ void one_side() {}
// expected-error@+1 {{A is conjugated, but 'data_type' makes it real; false would pass}}
[[mathdx::matmul(mm, base, {.size = {64, 64, 32}, .data_type = data_type::real_times_complex, .conjugate = {true, true}})]] __global__ void real_a() {}

// What the errors offer.
[[mathdx::matmul(mm, base, {.size = {64, 64, 32}, .precision = {tf32x3, tf32x3, f32}})]] __global__ void both_sides() {}
[[mathdx::matmul(mm, base, {.size = {64, 64, 32}, .data_type = data_type::real_times_complex, .conjugate = {false, true}})]] __global__ void complex_b() {}

void planes(float* parts, const float* fixed, double* wide, complex<float>* pairs) {
  planar_view(matrix(parts, 8, 8, row_major), parts + 64);
  planar_view(matrix(pairs, 8, 8, row_major), pairs + 64);  // expected-error {{planar_view takes the real parts}}
  planar_view(matrix(parts, 8, 8, row_major), wide);        // expected-error {{so the imaginary ones cannot be}}
  planar_view(matrix(parts, 8, 8, row_major), fixed);       // expected-error {{so the imaginary ones cannot be}}
}
