// The rules of [[mathdx::solve]]. One mistake gives one error.
// RUN: %verify %s
#include "solvers_and_ffts.hpp"

// The body draws no more errors.
[[mathdx::solve(s, {.precision = f32, .method = lu, .arrangement = {row_major, col_major}})]] // expected-error {{the descriptor has no 'size'; add one, such as '.size = {32, 32, 1}' [mathdx-missing-key]}}
__global__ void no_size(reals a, reals b, int* pivots) {
  auto factors = s.factor(TILE_OF(a, s.a_dim));
  if (factors.ok()) factors.solve(TILE_OF(b, s.b_dim));
  factors.store(TILE_OF(a, s.a_dim), pivots);
}
[[mathdx::solve(s, {.size = {8, 8, 1}, .precision = f32, .arrangement = {row_major, col_major}})]] __global__ void no_method() {} // expected-error {{the descriptor has no 'method'; add one, such as '.method = lu'}}
[[mathdx::solve(s, {.size = {8, 8, 1}, .precision = f32, .method = lu})]] __global__ void no_arrangement() {} // expected-error {{the descriptor has no 'arrangement'; add one, such as '.arrangement = {row_major, col_major}'}}
[[mathdx::solve(s, square, {.size = {8, 0, 1}})]] __global__ void empty() {} // expected-error {{n is 0, but must be at least 1 [mathdx-size]}}
[[mathdx::solve(s, square, {.size = {8, 8, 0}})]] __global__ void no_sides() {} // expected-error {{the number of right-hand sides is 0, but must be at least 1}}
[[mathdx::solve(s, square, {.size = {8, 8}})]] __global__ void two_extents() {} // expected-error {{'size' takes three whole numbers, but has 2 values [mathdx-value]}}
[[mathdx::solve(s, square, {.size = {8, 8, 20000}})]] __global__ void many_sides() {} // expected-error {{there are 20000 right-hand sides, but the largest number is 16384; call solve on one tile after another}}
[[mathdx::solve(s, square, {.size = {8, 4, 1}, .method = cholesky})]] __global__ void oblong() {} // expected-error {{the matrix is 8x4, but cholesky needs a square one; 'size' is {m, n, right-hand sides}}}
[[mathdx::solve(s, square, {.precision = bf16})]] __global__ void halves() {} // expected-error {{precision is bf16, but a solver computes in f32 or f64; f32 would pass, and the values may still be stored as bf16, which is converted on the way [mathdx-precision]}}
[[mathdx::solve(s, square, {.method = solve_method(4)})]] __global__ void no_such_method() {} // expected-error {{this value of 'method' is none of its enumerators}}
[[mathdx::solve(s, square, {.pivot = false})]] __global__ void misspelt() {} // expected-error {{unknown key 'pivot' [mathdx-unknown-key]}} expected-note {{the keys are size, precision, data_type, method, arrangement, leading_dimension, triangle, unit_diagonal, pivoting, block_dim, block_size, static_block_dim, execution, problems_per_block, sm, shared}}
[[mathdx::solve(s, points)]] __global__ void of_an_fft() {} // expected-error {{a part is a list of '.key = value' or a solve_descriptor, but this has type 'fft_descriptor' [mathdx-syntax]}}
[[mathdx::solve(square)]] __device__ void bodyless(); // expected-error {{[[mathdx::solve]] needs a function with a body, and a name to use in it [mathdx-signature]}}
[[mathdx::solve(s, square, {.sm = sm_100})]] __global__ void newer() {} // expected-error {{the solver is for sm_100 or newer, but is being compiled for sm_90a; use --cuda-gpu-arch=sm_100 [mathdx-architecture]}}

[[mathdx::solve(s, square, {.triangle = upper})]] __global__ void triangle_of_lu() {} // expected-error {{'triangle' is for cholesky and triangular, but the method is lu; remove it [mathdx-method]}}
[[mathdx::solve(s, square, {.unit_diagonal = true})]] __global__ void unit_of_lu() {} // expected-error {{'unit_diagonal' is for triangular, but the method is lu; remove it}}
[[mathdx::solve(s, square, {.method = qr, .pivoting = true})]] __global__ void pivots_of_qr() {} // expected-error {{'pivoting' is for lu, but the method is qr; remove it}}
[[mathdx::solve(s, square, {.method = cholesky, .triangle = matrix_part::whole})]] __global__ void no_triangle() {} // expected-error {{a solver reads one triangle, so 'triangle' is lower or upper}}
[[mathdx::solve(s, square, {.shared = shared_abc})]] __global__ void with_c() {} // expected-error {{a solver has no C; use shared_ab, shared_a, shared_b or shared_none [mathdx-shared]}}
[[mathdx::solve(s, square, {.leading_dimension = {15, 16}})]] __global__ void short_rows() {} // expected-error {{leading_dimension of A is 15, but A is 16 x 16 and row_major, so needs from 16 to 16777215 [mathdx-leading-dimension]}}
[[mathdx::solve(s, square, {.leading_dimension = {16, 1 << 24}})]] __global__ void long_columns() {} // expected-error {{leading_dimension of B is 16777216, but B is 16 x 1 and col_major, so needs from 16 to 16777215}}

[[mathdx::solve(s, square, {.block_size = 48})]] __global__ void ragged() {} // expected-error {{the block has 48 threads, but a solver needs whole warps or a power of two; 64 would pass [mathdx-block-dim]}}
[[mathdx::solve(s, square, {.block_size = 16, .static_block_dim = false})]] __global__ void shares_a_warp() {} // expected-error {{the block has 16 threads, but a solver needs whole warps; 32 would pass}}
[[mathdx::solve(s, square, {.problems_per_block = 0})]] __global__ void none() {} // expected-error {{problems_per_block is 0, but must be from 1 to 1024 [mathdx-problems-per-block]}}
[[mathdx::solve(s, square, {.block_size = 128, .problems_per_block = 3})]] __global__ void uneven() {} // expected-error {{problems_per_block is 3, but each problem needs a power of two up to 32 of the block's 128 threads, or whole warps and one of 14 barriers; 2 would pass}}
[[mathdx::solve(s, square, {.block_size = 1024, .problems_per_block = 16})]] __global__ void few_barriers() {} // expected-error {{the groups of 's' need more named barriers than the kernel has left of its 16; equal counts share theirs, and 1 or a group for each warp would pass [mathdx-products-per-block]}}
[[mathdx::solve(s, square, {.block_size = 128, .execution = per_warp, .problems_per_block = 2})]] __global__ void idle_warps() {} // expected-error {{problems_per_block is 2, but per_warp the block's 128 threads have 4; 4 would pass}}

[[mathdx::solve(s, square, {.size = {300, 300, 1}})]] __global__ void large() {} // expected-error-re {{a 300x300 matrix does not fit the 232448 bytes of shared memory of sm_90a; the largest that does is {{[0-9]+}}x{{[0-9]+}} [mathdx-shared-memory]}}
[[mathdx::solve(s, square, {.size = {9223372036854775807, 9223372036854775807, 1}})]] __global__ void absurd() {} // expected-error-re {{a 9223372036854775807x9223372036854775807 matrix does not fit the 232448 bytes of shared memory of sm_90a; the largest that does is {{[0-9]+}}x{{[0-9]+}}}}
[[mathdx::solve(s, square, {.size = {128, 128, 1}, .problems_per_block = 8})]] __global__ void several() {} // expected-error-re {{8 matrices of 128x128 do not fit the 232448 bytes of shared memory of sm_90a; the largest that do are {{[0-9]+}}x{{[0-9]+}}}}
[[mathdx::solve(s, square, {.size = {4096, 2, 1}, .method = qr})]] __global__ void tall() {} // expected-error-re {{a column of 4096 rows does not fit the registers of 32 threads; the largest matrix that does is {{[0-9]+}}x{{[0-9]+}} [mathdx-registers]}}
[[mathdx::solve(s, square, {.size = {16, 16, 16384}, .precision = f64, .problems_per_block = 2, .shared = shared_ab})]] __global__ void sides() {} // expected-error {{16384 right-hand sides do not fit the shared memory of sm_90a; use '.shared = shared_a', and solve them where they lie}}
[[mathdx::solve(s, square, {.size = {2, 2, 1}, .problems_per_block = 1024, .sm = sm_75})]] __global__ void many() {} // expected-error {{1024 problems do not fit the shared memory of sm_75, however small; give the block fewer}}
[[mathdx::solve(s, square, {.size = {200, 200, 1}})]] [[mathdx::solve(t, square, {.size = {200, 200, 1}})]] // expected-error-re {{the kernel's solvers need {{[0-9]+}} bytes of shared memory ('s' {{[0-9]+}} + 't' {{[0-9]+}}) and sm_90a has 232448; shrink a tile, or give the block fewer problems or signals}}
__global__ void together() {}

SOLVER() __global__ void right() {} // expected-note {{declared here}}
using second = solve_of<right, 1>; // expected-error {{the index is 1, but 'right' has 1 solver, numbered from 0 [mathdx-matmul-of]}}
constexpr int threads = solve_type<merge(square, {.size = {300, 300, 1}})>::block_size; // expected-error-re {{a 300x300 matrix does not fit the 232448 bytes of shared memory of sm_90a; the largest that does is {{[0-9]+}}x{{[0-9]+}}}}

[[mathdx::solve(s, square, {.size = {200, 200, 1}, .block_size = 32})]] __global__ void slow() {} // expected-warning-re {{a 200x200 matrix has 32 threads, which is slow; {{[0-9]+}} would suit it, as with '.execution = per_block' and '.problems_per_block = suggested' [mathdx-slow-path]}}
[[mathdx::solve(s, square, {.size = {200, 200, 1}, .block_size = 32})]] __global__ void silenced() {} // NOLINT(mathdx-slow-path)
[[mathdx::solve(s, square, {.size = {200, 200, 1}})]] __global__ void suited() {}
[[mathdx::solve(s, square, {.size = {4, 4, 1}, .execution = per_thread})]] __global__ void tiny() {}
[[mathdx::solve(s, square, {.method = qr, .unit_diagonal = false, .pivoting = false})]] __global__ void says_what_holds() {}
