// RUN: %verify %s
// RUN: %host --cuda-gpu-arch=sm_80 -Xclang -verify %s
#include "kernel.hpp"

TILE __global__ void forgotten(float* p) {
  TENSORS
  copy(ga, sa); // expected-note {{the copy starts here}}
  copy(gb, sb);
  mm.execute(sa, sb, acc); // expected-warning {{'sa' is used while a copy may still be filling it; call copy_wait() first [mathdx-missing-wait]}}
}

TILE __global__ void barrier_is_no_wait(float* p) {
  TENSORS
  mm.copy(gb, sb); // expected-note {{the copy starts here}}
  __syncthreads();
  mm.execute(sa, sb, acc); // expected-warning {{'sb' is used while a copy}}
}

TILE __global__ void late_c(float* p) {
  TENSORS
  copy(ga, sa);
  copy_wait();
  copy(gc, sc); // expected-note {{the copy starts here}}
  mm.execute(1.f, sa, sb, 1.f, sc); // expected-warning {{'sc' is used while a copy}}
}

TILE __global__ void in_lambda(float* p, int steps) {
  TENSORS
  [&] {
    copy(ga, sa); // expected-note {{the copy starts here}}
    mm.execute(sa, sb, acc); // expected-warning {{'sa' is used while a copy}}
  }();
}

TILE __global__ void next_round(float* p, int steps) {
  TENSORS
  for (int i = 0; i < steps; ++i) {
    mm.execute(sa, sb, acc); // expected-warning {{'sa' is used while a copy}}
    __syncthreads();
    copy(ga, sa); // expected-note {{the copy starts here, in the loop's previous round}}
  }
}

template <int N>
TILE __global__ void in_template(float* p) {
  TENSORS
  copy(ga, sa); // expected-note {{the copy starts here}}
  mm.execute(sa, sb, acc); // expected-warning {{'sa' is used while a copy}}
}
template __global__ void in_template<1>(float*); // expected-note {{in instantiation of 'in_template<1>' requested here}}

// The rest are right.

__device__ void finish() { copy_wait(); }

TILE __global__ void waits_elsewhere(float* p, bool both) {
  TENSORS
  copy(ga, sa);
  finish();
  mm.execute(sa, sb, acc);
  __syncthreads();
  if (both) copy(gb, sb);
  if (both) copy_wait();
  mm.execute(sa, sb, acc);
}

TILE __global__ void double_buffered(float* p, int steps) {
  TENSORS
  auto next = make_tensor(mm.extra_shared<float>(), sa.layout());
  for (int i = 0; i < steps; ++i) {
    copy_wait();
    copy(ga, next);
    mm.execute(sa, sb, acc);
    auto used = sa;
    sa = next;
    next = used;
  }
}

TILE __global__ void silenced(float* p) {
  TENSORS
  copy(ga, sa);
  mm.execute(sa, sb, acc); // NOLINT(mathdx-missing-wait)
}
