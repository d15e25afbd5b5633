// The checks of kernels know the calls of solvers and FFTs.
// RUN: %verify %s
#include "solvers_and_ffts.hpp"

#define A TILE_OF(a, s.a_dim)
#define B TILE_OF(b, s.b_dim)
#define X TILE_OF(x, f.dim)
#define WARPS SOLVER(.block_size = 128, .problems_per_block = 4)
#define OWN(whole, dim) get_tile(whole, dim, s.problem_index(), 0)

FFT(.block_size = 128) __global__ void half_transform(complexes x) {
  if (threadIdx.x < 64) f.forward(X).store(X); // expected-error {{all threads of the block must call 'forward' together, but only some reach it}} expected-note {{this differs between threads 0 and 64}}
}

FFT(.block_size = 128) __global__ void some_leave(complexes x, int count) {
  if (threadIdx.x >= count) return; // expected-note {{this can differ between threads 0 and 1}}
  f.inverse(X).store(X); // expected-warning {{all threads of the block must call 'inverse' together, but only some may reach it}}
}

FFT(.block_size = 128, .execution = per_warp) __global__ void tile_by_thread(complexes x) {
  f.forward(get_tile(x, f.dim, threadIdx.x, 0)).store(get_tile(x, f.dim, f.tile_index(), 0)); // expected-error {{all threads of the warp must give 'forward' the same tensors, but 'get_tile(x, f.dim, threadIdx.x, 0)' differs between threads 0 and 1; choose it by tile_index() [mathdx-divergent-call]}}
}

FFT(.block_size = 128, .execution = per_warp) __global__ void whole_warps_leave(complexes x, int count) {
  if (f.tile_index() >= count) return;
  const auto own = get_tile(x, f.dim, f.tile_index(), 0);
  f.forward(own).store(own);
}

FFT(.size = 8, .execution = per_thread) __global__ void single_threads_leave(complexes x, int count) {
  if (threadIdx.x >= count) return;
  const auto own = get_tile(x, f.dim, threadIdx.x, 0);
  f.forward(own).store(own);
}

FFT(.block_size = 128) __global__ void within_a_function_of_elements(complexes x) {
  f.forward(X).for_each([&](complex<float>) { f.inverse(X).store(X); }); // expected-error {{threads must call 'inverse' together, but 'for_each' runs its function more often in some than in others at a matrix's edge; move the call before or after 'for_each' [mathdx-element-barrier]}} expected-note {{the function is passed here}}
}

WARPS __global__ void half_factor(reals a) {
  if (s.thread_rank() < 16) s.factor(OWN(a, s.a_dim)).inverse(OWN(a, s.a_dim)); // expected-error {{all threads of the solver must call 'factor' together, but only some reach it}} expected-note {{this differs between threads 0 and 16}}
}

WARPS __global__ void one_asks(reals a, float* result) {
  const auto factors = s.factor(OWN(a, s.a_dim));
  if (s.thread_rank() == 0) *result = factors.log_det(); // expected-error {{all threads of the solver must call 'log_det' together, but only some reach it}} expected-note {{this differs between threads 0 and 1}}
}

WARPS __global__ void matrix_by_thread(reals a) {
  (void)s.factor(get_tile(a, s.a_dim, threadIdx.x, 0)); // expected-error {{all threads of the solver must give 'factor' the same tensors, but 'get_tile(a, s.a_dim, threadIdx.x, 0)' differs between threads 0 and 1; choose it by problem_index()}}
}

WARPS __global__ void size_by_thread(reals a) {
  (void)s.factor(OWN(a, s.a_dim), threadIdx.x % 16); // expected-error {{all threads of the solver must give 'factor' the same size, but 'threadIdx.x % 16' differs between threads 0 and 1}}
}

WARPS __global__ void size_by_problem(reals a, const int* sizes) {
  (void)s.factor(OWN(a, s.a_dim), sizes[s.problem_index()]);
  (void)s.factor(OWN(a, s.a_dim), threadIdx.x / 32);
}

SOLVER(.size = {4, 4, 1}, .block_size = 64, .problems_per_block = 16) __global__ void parts_of_warps_leave(reals a, reals b, int count, int* failed) {
  if (s.problem_index() >= count) return;
  const auto factors = s.factor(OWN(a, s.a_dim));
  if (factors.ok()) factors.solve(OWN(b, s.b_dim));
  if (s.thread_rank() == 0) failed[s.problem_index()] = factors.info();
}

SOLVER(.block_size = 128) __global__ void calls_are_barriers(reals a, reals b) {
  auto [sa, sb] = s.shared();
  s.copy(A, sa);
  s.copy(B, sb);
  s.factor(sa).solve(sb);
  s.copy(sb, B);
}

// All problems read one matrix, which the block copies.
WARPS __global__ void common_matrix(reals a, reals b) {
  __shared__ float memory[16 * 16];
  auto common = make_tensor(memory, make_layout<16, 16>());
  copy(A, common); // expected-note {{they write it here}}
  s.factor(common).solve(OWN(b, s.b_dim)); // expected-error {{'common' is read while other threads may still be writing it; the barrier between is only a group's, so call copy_wait() first [mathdx-missing-barrier]}}
}

WARPS __global__ void common_matrix_refilled(reals a, reals b) {
  __shared__ float memory[16 * 16];
  auto common = make_tensor(memory, make_layout<16, 16>());
  copy(A, common);
  copy_wait();
  s.factor(common).solve(OWN(b, s.b_dim)); // expected-note {{they read it here}}
  copy(A, common); // expected-error {{'common' is refilled while other threads may still be reading it; the barrier between is only a group's, so call __syncthreads() first}}
}

WARPS [[mathdx::matmul(mm, small, {.size = {16, 16, 16}, .precision = f32})]] __global__ void inverse_for_the_block(reals a, reals b) {
  auto [sa, sb] = mm.shared();
  if (s.problem_index() == 0) s.factor(A).inverse(sa); // expected-note {{they write it here}}
  mm.execute(sa, sb).store(TILE_OF(b, mm.c_dim)); // expected-error {{'sa' is read while other threads may still be writing it; the barrier between is only a group's, so call __syncthreads() first}}
}

FFT(.signals_per_block = 4, .block_size = 128, .execution = per_warp) __global__ void common_signal(complexes x) {
  __shared__ complex<float> memory[256];
  auto common = make_tensor(memory, make_layout<1, 256>());
  copy(X, common); // expected-note {{they write it here}}
  f.forward(common).store(get_tile(x, f.dim, f.tile_index(), 0)); // expected-error {{'common' is read while other threads may still be writing it; the barrier between is only a group's, so call copy_wait() first}}
}

FFT(.signals_per_block = 1, .block_size = 128) __global__ void transforms_are_barriers(complexes x) {
  __shared__ complex<float> memory[256];
  auto staged = make_tensor(memory, make_layout<1, 256>());
  f.copy(X, staged);
  f.forward(staged).store(staged);
  const auto back = f.inverse(staged);
  f.copy(X, staged);
  back.store(X);
}

FFT(.size = 16, .signals_per_block = 64) [[mathdx::matmul(mm, small, {.size = {64, 16, 16}, .block_size = 128})]]
__global__ void unfinished(complexes x) {
  auto [sa, sb] = mm.shared();
  auto acc = mm.get_accumulator();
  mm.execute_async(sa, sb, acc); // expected-note {{the product starts here}}
  f.forward(acc).store(X); // expected-error {{'acc' is used while its product may still be running; call acc.wait() first [mathdx-unfinished-product]}}
}

FFT() __device__ void with_no_memory(complexes x) { f.forward(X).store(X); } // expected-error {{only a kernel's own attributes have memory and barriers for 'forward', and 'f' is a __device__ function's; make it an attribute of the kernel, and pass that to its helpers [mathdx-unplaced]}}
FFT() __global__ void calls_a_transform(complexes x) { with_no_memory(x); }
SOLVER() __device__ void with_no_place(reals a, reals b) { s.factor(A).solve(B); } // expected-error {{only a kernel's own attributes have memory and barriers for 'factor', and 's' is a __device__ function's; make it an attribute of the kernel, and pass that to its helpers}}
SOLVER() __global__ void calls_a_solver(reals a, reals b) { with_no_place(a, b); }

FFT(.size = 8, .block_size = 32, .execution = per_thread) __device__ void in_registers(complexes x) { f.forward(X).store(X); }
SOLVER() __global__ void needs_no_memory(complexes x) { in_registers(x); }

__global__ void one_type(complexes x) {
  constexpr fft_type<points> f;
  f.forward(X).store(X);
}

__global__ void two_types(complexes x, reals a, reals b) {
  constexpr fft_type<points> f;
  constexpr solve_type<square> s;
  f.forward(X).store(X); // expected-note {{the other product claims it here}}
  s.factor(A).solve(B); // expected-error {{'factor' claims the same memory as another product, because neither is an attribute of the kernel; make both attributes}}
}

template <class Solver>
__device__ void solve_with(Solver s, reals a, reals b) { s.factor(A).solve(B); }
SOLVER() __global__ void passes_its_own(reals a, reals b) { solve_with(s, a, b); }
