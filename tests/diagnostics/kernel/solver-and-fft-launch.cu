// RUN: %host --cuda-gpu-arch=sm_80 -Xclang -verify %s
#include "solvers_and_ffts.hpp"

#define TRANSFORM f.forward(TILE_OF(x, f.dim)).store(TILE_OF(x, f.dim))

FFT(.block_size = 128) __global__ void transform(complexes x) { TRANSFORM; }
FFT(.block_size = 128, .static_block_dim = false) __global__ void in_any_block(complexes x) { TRANSFORM; }
FFT(.size = 8, .block_size = 32, .execution = per_thread) __global__ void in_registers(complexes x) { TRANSFORM; }
SOLVER(.block_size = 64) __global__ void invert(reals a) { s.factor(TILE_OF(a, s.a_dim)).inverse(TILE_OF(a, s.a_dim)); }

void launches(complexes x, reals a) {
  constexpr auto bytes = fft_of<transform>::shared_bytes;
  transform<<<1, 128>>>(x); // expected-warning-re {{the launch has 0 bytes of dynamic shared memory, but on sm_80 the kernel needs {{[0-9]+}}}}
  transform<<<1, 256, bytes>>>(x); // expected-warning {{the launch has 256 threads in a block, but on sm_80 the kernel needs exactly 128}}
  in_any_block<<<1, 64, bytes>>>(x); // expected-warning {{the launch has 64 threads in a block, but on sm_80 the kernel needs at least 128}}
  invert<<<1, 32, solve_of<invert>::shared_bytes>>>(a); // expected-warning {{the launch has 32 threads in a block, but on sm_80 the kernel needs exactly 64}}
  invert<<<1, 64, 16>>>(a); // expected-warning-re {{the launch has 16 bytes of dynamic shared memory, but on sm_80 the kernel needs {{[0-9]+}}}}

  transform<<<1, 128, bytes>>>(x);
  in_any_block<<<1, 256, bytes>>>(x);
  in_registers<<<1, 32>>>(x);
  invert<<<1, solve_of<invert>::block_dim, solve_of<invert>::shared_bytes>>>(a);
}
