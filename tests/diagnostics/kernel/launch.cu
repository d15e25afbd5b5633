// RUN: %host --cuda-gpu-arch=sm_80 -Xclang -verify %s
#include "kernel.hpp"

TILE __global__ void tile(float* p) { TENSORS }
[[mathdx::matmul(mm, small, {.block_size = 64, .static_block_dim = true})]] __global__ void exact() {}

void launches(float* p, int unknown) {
  using mm = matmul_of<tile>;
  tile<<<1, 64, mm::shared_bytes>>>(p); // expected-warning {{the launch has 64 threads in a block, but on sm_80 the kernel needs at least 128; launch<tile>(...) sets it [mathdx-launch]}}
  tile<<<1, dim3(64, 32), mm::shared_bytes>>>(p); // expected-warning {{the launch has 2048 threads in a block, and the most is 1024}}
  tile<<<1, 128>>>(p);       // expected-warning {{the launch has 0 bytes of dynamic shared memory, but on sm_80 the kernel needs}}
  tile<<<1, 128, 4096>>>(p); // expected-warning {{the launch has 4096 bytes of dynamic shared memory}}
  tile<<<1, 128, 200000>>>(p); // expected-warning {{the launch has 200000 bytes of dynamic shared memory, and sm_80 has 166912}}
  exact<<<1, 128>>>();       // expected-warning {{the kernel needs exactly 64}}
  exact<<<1, dim3(32, 2)>>>(); // expected-warning {{the launch's block is 32 x 2 x 1 threads, but 'static_block_dim' promises 64 threads}}

  tile<<<1, mm::block_dim, mm::shared_bytes>>>(p);
  tile<<<1, dim3(64, 4), mm::shared_bytes + 16>>>(p);
  tile<<<1, unknown, unknown>>>(p);
  exact<<<1, 64>>>();
  exact<<<1, 32>>>(); // NOLINT(mathdx-launch)
}
