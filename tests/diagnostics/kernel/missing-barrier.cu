// RUN: %verify %s
#include "kernel.hpp"

TILE __global__ void refilled(float* p, int steps) {
  TENSORS
  for (int i = 0; i < steps; ++i) {
    copy(ga, sa); // expected-error {{'sa' is refilled while other threads may still be reading it; call __syncthreads() or mm.sync() first [mathdx-missing-barrier]}}
    copy(gb, sb);
    copy_wait();
    mm.execute(sa, sb, acc); // expected-note {{they read it here, in the loop's previous round}}
  }
}

TILE __global__ void result_copied_early(float* p) {
  TENSORS
  mm.execute(1.f, sa, sb, 0.f, sc); // expected-note {{they write it here}}
  copy(sc, gc); // expected-error {{'sc' is read while other threads may still be writing it}}
}

TILE __global__ void stored_then_copied(float* p) {
  TENSORS
  acc.store(sc); // expected-note {{they write it here}}
  copy(sc, gc); // expected-error {{'sc' is read while other threads may still be writing it}}
}

TILE __global__ void cleared_early(float* p) {
  TENSORS
  mm.execute(sa, sb, acc); // expected-note {{they read it here}}
  clear(sb); // expected-error {{'sb' is refilled}}
}

__device__ void step(auto mm, auto from, auto a, auto b, auto& acc) {
  copy(from, a); // expected-note {{the call leads here}}
  copy_wait();
  mm.execute(a, b, acc); // expected-note {{they read it here}}
}

TILE __global__ void helper_twice(float* p) {
  TENSORS
  step(mm, ga, sa, sb, acc);
  step(mm, ga, sa, sb, acc); // expected-error {{'a' is refilled}}
}

// The rest are right.

TILE __global__ void barriers(float* p, int steps) {
  TENSORS
  for (int i = 0; i < steps; ++i) {
    if (i > 0) mm.sync();
    copy(ga, sa);
    copy_wait();
    mm.execute(sa, sb, acc);
    mm.execute(sa, sb, acc);
  }
  __syncthreads();
  for (int i = 0; i < 64; i += mm.k) {
    copy(ga, sa);
    copy_wait();
    mm.execute(sa, sb, acc);
  }
}

struct barrier_at_exit {
  __device__ ~barrier_at_exit() { __syncthreads(); }
};

TILE __global__ void other_loops(float* p, int steps) {
  TENSORS
  while (steps-- > 0) {
    const barrier_at_exit guard;
    copy(ga, sa);
    copy_wait();
    mm.execute(sa, sb, acc);
  }
  int done = 0;
  while (done < mm.k) {
    copy(ga, sa);
    copy_wait();
    mm.execute(sa, sb, acc);
    done += mm.k;
  }
  __syncthreads();
  do {
    copy(ga, sa);
    copy_wait();
    mm.execute(sa, sb, acc);
  } while (false);
}

TILE __global__ void first_round_only(float* p, int steps) {
  TENSORS
  for (int i = 0; i < steps; ++i) {
    if (i == 0) copy(ga, sa);
    if (i == 0) copy_wait();
    mm.execute(sa, sb, acc);
  }
}

[[mathdx::matmul(mm, small, {.size = {2, 2, 2}, .precision = f32, .execution = per_thread, .shared = shared_abc})]]
__global__ void own_slices(float* p, int steps) {
  TENSORS
  while (steps-- > 0) {
    mm.copy(ga, sa);
    mm.copy_wait();
    mm.execute(sa, sb, acc);
    acc.store(sc);
    mm.copy(sc, gc);
  }
}

TILE __global__ void silenced(float* p) {
  TENSORS
  mm.execute(sa, sb, acc);
  copy(ga, sa); // NOLINT(mathdx-missing-barrier)
}

TILE __global__ void combined(float* p) {
  TENSORS
  clear(sc);                   // expected-note {{they clear it here}}
  acc.store(sc, combine::add); // expected-error {{'sc' is updated while other threads may still be clearing it; call __syncthreads() first [mathdx-missing-barrier]}}
  __syncthreads();
  acc.store(sc, combine::max); // expected-note {{they write it here}}
  copy(sc, gc);                // expected-error {{'sc' is read while other threads may still be writing it}}
}

TILE __global__ void combined_twice(float* p) {
  TENSORS
  acc.store(sc);
  acc.store(sc, combine::add);
  acc.store(sc, combine::add);
}
