// The calls of a solver and of its factors. One mistake gives one error.
// RUN: %verify %s
#include "solvers_and_ffts.hpp"

#define A TILE_OF(a, s.a_dim)
#define B TILE_OF(b, s.b_dim)

SOLVER(.shared = shared_none) __global__ void no_tensors() { s.shared(); } // expected-error {{shared() has no tensors with '.shared = shared_none' [mathdx-shared]}}
SOLVER(.size = {16, 16, 16}) __global__ void no_room_for_b() { s.shared(); } // expected-error {{16 right-hand sides get shared memory only on request; add '.shared = shared_ab', or shared_a}}

SOLVER() __global__ void of_factor(reals a, complexes z, float* p) {
  (void)s.factor(p); // expected-error {{A must be a tensor, not float *; use make_tensor(pointer, layout) [mathdx-tensor]}}
  (void)s.factor(make_tensor(p, make_layout<8, 16>())); // expected-error {{A is 8x16, but must be 16x16 [mathdx-shape]}}
  (void)s.factor(TILE_OF(z, s.a_dim)); // expected-error {{A holds mathdx::complex<float>, but must hold real values [mathdx-value-type]}}
  (void)s.factor(A, 8, 8); // expected-error {{after the matrix, factor takes nothing, or its order [mathdx-size]}}
  (void)s.factor(A, 0.5); // expected-error {{after the matrix, factor takes nothing, or its order}}
  s.factor(A); // expected-warning {{ignoring return value of function declared with 'nodiscard' attribute}}
}

SOLVER(.size = {32, 16, 1}) __global__ void tall_lu(reals a, reals b) {
  (void)s.factor(A, 8); // expected-error {{after the matrix, factor takes nothing, or its rows and its columns}}
  const auto factors = s.factor(A);
  factors.solve(B); // expected-error {{a 32x16 matrix of this method has factors, but no solution; use '.method = qr' for least squares [mathdx-method]}}
  factors.apply_q(B); // expected-error {{only the factors of '.method = qr' have a Q}}
  factors.inverse(A); // expected-error {{inverse needs a square matrix, but this is 32x16}}
  factors.log_det(); // expected-error {{log_det needs a square matrix, but this is 32x16}}
  factors.det_sign(); // expected-error {{det_sign needs a square matrix, but this is 32x16}}
}

SOLVER(.size = {16, 32, 1}, .method = qr) __global__ void wide_qr(reals a, reals b, int* pivots) {
  const auto factors = s.factor(A);
  factors.solve(B); // expected-error {{a 16x32 matrix of this method has factors, but no solution; for the one of least norm, factor its transpose by qr and call solve_transposed}}
  factors.store(A, pivots); // expected-error {{after its tensor, store takes one float* for tau, not int*}}
  (void)factors.inverse(); // expected-error {{inverse needs a square matrix, but this is 16x32}}
}

SOLVER() __global__ void of_factors(reals a, reals b, matrix_view<const float> fixed, complexes z, float* p) {
  const auto factors = s.factor(A);
  factors.solve(); // expected-error {{this takes the tensor B, which the result overwrites, or B and X}}
  factors.solve(B, B, B); // expected-error {{this takes the tensor B, which the result overwrites, or B and X}}
  factors.solve(p); // expected-error {{B must be a tensor, not float *; use make_tensor(pointer, layout)}}
  factors.solve(B, b); // expected-error {{X must be a tensor, not mathdx::matrix_view<float>; use get_tile(matrix, dim, i, j)}}
  factors.solve(make_tensor(p, make_layout<8, 1>())); // expected-error {{B is 8x1, but must be 16x1}}
  factors.solve(B, make_tensor(p, make_layout<16, 2>())); // expected-error {{X is 16x2, but must be 16x1}}
  factors.solve_right(B); // expected-error {{B is 16x1, but must be 16x16}}
  factors.solve(TILE_OF(fixed, s.b_dim)); // expected-error {{B is written, so it cannot hold const float [mathdx-const]}}
  factors.solve(TILE_OF(z, s.b_dim)); // expected-error {{B holds mathdx::complex<float>, but must hold real values}}
  factors.inverse(B); // expected-error {{the inverse is 16x1, but must be 16x16}}
  factors.store(TILE_OF(fixed, s.a_dim)); // expected-error {{the destination is written, so it cannot hold const float}}
  factors.store(A, p); // expected-error {{after its tensor, store takes one int* for the pivots, not float*}}
}

SOLVER(.method = cholesky) __global__ void no_pivots(reals a, int* pivots) { s.factor(A).store(A, pivots); } // expected-error {{only lu has pivots and only qr has tau, so this store takes just its tensor}}

SOLVER(.size = {160, 160, 1}, .block_size = 64) __global__ void large_inverse(reals a) {
  (void)s.factor(A).inverse(); // expected-error {{inverse() replaces the factors, so all its 160x160 values must fit the registers of 64 threads; give the problem more threads, or name a place with inverse(tensor) [mathdx-registers]}}
}

SOLVER() [[mathdx::matmul(mm, small, {.size = {16, 16, 16}})]] __global__ void sides_in_registers(reals a) {
  s.factor(A).solve(mm.get_accumulator()); // expected-error {{right-hand sides lie in memory; store these registers first, as in the B of the solver's shared()}}
}

SOLVER(.data_type = data_type::real) [[mathdx::fft(f, points, {.size = 16, .signals_per_block = 16})]]
__global__ void complex_registers() {
  (void)s.factor(f.get_spectrum()); // expected-error {{A holds mathdx::complex<float>, but must hold real values}}
}

SOLVER() [[mathdx::matmul(mm, small)]] __global__ void of_another_shape() {
  (void)s.factor(mm.get_accumulator()); // expected-error {{A is 32x16, but must be 16x16}}
}

SOLVER(.block_size = 64, .problems_per_block = 2) [[mathdx::matmul(mm, small, {.size = {16, 16, 16}})]]
__global__ void of_other_threads() {
  (void)s.factor(mm.get_accumulator()); // expected-error {{A belongs to a group of 64 threads, not of 32; give both attributes the same 'execution' and as many groups in a block, or go through shared memory [mathdx-fragment]}}
}

[[mathdx::matmul(mm, small, {.size = {16, 16, 16}, .triangle = lower})]]
[[mathdx::solve(s, square, {.method = cholesky, .triangle = upper})]] [[mathdx::solve(t, square, {.method = cholesky})]]
__global__ void of_a_triangle() {
  (void)s.factor(mm.get_accumulator()); // expected-error {{these values exist only in a triangle, and the solver reads others too [mathdx-triangle]}}
  (void)t.factor(mm.get_accumulator());
}

[[mathdx::matmul(mm, piped, {.size = {64, 64, 64}, .triangle = lower})]] SOLVER(.size = {64, 64, 1})
__global__ void into_a_triangle(device_pipeline<__half, __half, float> p, reals a) {
  mm.for_each_tile(p, [&](auto&, auto tile) { s.factor(A).inverse(tile.c()); }); // expected-error {{a solver would write both triangles of this tile; put the values in an accumulator, and store that}}
}
