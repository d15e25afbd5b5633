// RUN: %verify %s
#include "kernel.hpp"

TILE __global__ void forgotten(float* p) {
  TENSORS
  copy(ga, sa); // expected-note {{the copy starts here}}
  copy(gb, sb);
  mm.execute(sa, sb, acc); // expected-error {{'sa' is used while a copy may still be filling it; call copy_wait() first [mathdx-missing-wait]}}
}

TILE __global__ void barrier_is_no_wait(float* p) {
  TENSORS
  mm.copy(gb, sb); // expected-note {{the copy starts here}}
  __syncthreads();
  mm.execute(sa, sb, acc); // expected-error {{'sb' is used while a copy}}
}

TILE __global__ void late_c(float* p) {
  TENSORS
  copy(ga, sa);
  copy_wait();
  copy(gc, sc); // expected-note {{the copy starts here}}
  mm.execute(1.f, sa, sb, 1.f, sc); // expected-error {{'sc' is used while a copy}}
}

TILE __global__ void in_lambda(float* p, int steps) {
  TENSORS
  [&] {
    copy(ga, sa); // expected-note {{the copy starts here}}
    mm.execute(sa, sb, acc); // expected-error {{'sa' is used while a copy}}
  }();
}

TILE __global__ void next_round(float* p, int steps) {
  TENSORS
  for (int i = 0; i < steps; ++i) {
    mm.execute(sa, sb, acc); // expected-error {{'sa' is used while a copy}}
    __syncthreads();
    copy(ga, sa); // expected-note {{the copy starts here, in the loop's previous round}}
  }
}

template <int N>
TILE __global__ void in_template(float* p) {
  TENSORS
  copy(ga, sa); // expected-note {{the copy starts here}}
  mm.execute(sa, sb, acc); // expected-error {{'sa' is used while a copy}}
}
template __global__ void in_template<1>(float*); // expected-note {{in instantiation of 'in_template<1>' requested here}}

TILE __global__ void through_aliases(float* p) {
  TENSORS
  auto& reference = sa;
  const auto second = reference;
  const float* pointer = second.data();
  copy(ga, sa); // expected-note {{the copy starts here}}
  mm.execute(pointer, sb, acc); // expected-error {{'pointer' is used while a copy}}
}

__device__ void fetch(auto from, auto& to) { copy(from, to); } // expected-note {{the copy starts here}}
__device__ void multiply(auto mm, const auto& a, auto b, auto& acc) { mm.execute(a, b, acc); } // expected-note {{the call leads here}}

TILE __global__ void through_helpers(float* p) {
  TENSORS
  fetch(ga, sa);
  multiply(mm, sa, sb, acc); // expected-error {{'a' is used while a copy}}
}

TILE __global__ void through_captures(float* p) {
  TENSORS
  const auto load = [=](auto from) { copy(from, sb); }; // expected-note {{the copy starts here}}
  load(gb);
  mm.execute(sa, sb, acc); // expected-error {{'sb' is used while a copy}}
}

template <class Tensor>
struct stage {
  Tensor tile;
  __device__ void fill(const auto& from) { copy(from, tile); } // expected-note {{the copy starts here}}
};

TILE __global__ void through_members(float* p) {
  TENSORS
  stage<decltype(sa)> first{sa};
  first.fill(ga);
  mm.execute(sa, sb, acc); // expected-error {{'sa' is used while a copy}}
}

TILE __global__ void first_round(float* p, int steps) {
  TENSORS
  copy(ga, sa); // expected-note {{the copy starts here}}
  for (int i = 0; i < steps; ++i) {
    mm.execute(sa, sb, acc); // expected-error {{'sa' is used while a copy}}
    __syncthreads();
    copy(ga, sa);
    copy_wait();
  }
}

TILE __global__ void sometimes_copied(float* p, bool fresh) {
  TENSORS
  if (fresh) copy(ga, sa); // expected-note {{the copy starts here}}
  mm.execute(sa, sb, acc); // expected-error {{'sa' is used while a copy}}
}

TILE __global__ void same_buffer_of_two(float* p, int steps) {
  TENSORS
  __shared__ float buffers[2][mm.a_size];
  for (int i = 0; i < steps; ++i) {
    copy(ga, make_tensor(buffers[i % 2], mm.get_layout_smem_a())); // expected-note {{the copy starts here}}
    mm.execute(buffers[i % 2], sb, acc); // expected-error {{'buffers[i % 2]' is used while a copy}}
    __syncthreads();
  }
}

TILE __global__ void only_on_the_device(float* p) {
#ifdef __CUDA_ARCH__
  TENSORS
  copy(ga, sa); // expected-note {{the copy starts here}}
  mm.execute(sa, sb, acc); // expected-error {{'sa' is used while a copy}}
#endif
}

TILE __global__ void parts(float* p) {
  TENSORS
  constexpr auto half = make_layout<16, 64, row_major>();
  copy(get_tile(ga, half, 0, 0), get_tile(sa, half, 0, 0)); // expected-note {{the copy starts here}}
  copy(get_tile(sa, half, 1, 0), get_tile(ga, half, 1, 0));
  mm.execute(sa, sb, acc); // expected-error {{'sa' is used while a copy}}
}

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

TILE __global__ void buffers_by_parity(float* p, int steps) {
  TENSORS
  __shared__ float buffers[2][mm.a_size];
  const auto buffer = [&](int step) { return make_tensor(buffers[step % 2], mm.get_layout_smem_a()); };
  copy(ga, buffer(0));
  for (int i = 0; i < steps; ++i) {
    copy_wait();
    if (i + 1 < steps) copy(ga, buffer(i + 1));
    mm.execute(buffer(i), sb, acc);
  }
  mm.execute(buffer(0), sb, acc);
}

__device__ void exchange(auto& x, auto& y) {
  const auto old = x;
  x = y;
  y = old;
}

TILE __global__ void swapped_elsewhere(float* p) {
  TENSORS
  auto current = sa;
  auto next = make_tensor(mm.extra_shared<float>(), sa.layout());
  const auto flip = [&] { exchange(current, next); };
  copy(ga, current);
  flip();
  mm.execute(current, sb, acc);
  copy_wait();
}

TILE __global__ void last_round_copies_nothing(float* p, int steps) {
  TENSORS
  for (int i = 0; i < steps; ++i) {
    copy_wait();
    mm.execute(sa, sb, acc);
    __syncthreads();
    if (i + 1 < steps) copy(ga, sa);
  }
  mm.execute(sa, sb, acc);
}

__device__ void in_another_file();
__device__ void recurse(int n) { n > 0 ? recurse(n - 1) : copy_wait(); }

TILE __global__ void may_wait(float* p, int n) {
  TENSORS
  copy(ga, sa);
  in_another_file();
  mm.execute(sa, sb, acc);
  __syncthreads();
  copy(ga, sa);
  recurse(n);
  mm.execute(sa, sb, acc);
  __syncthreads();
  copy(ga, sa);
  asm volatile("cp.async.wait_all; bar.sync 0;");
  mm.execute(sa, sb, acc);
}

__device__ int waits() { return copy_wait(), 0; }
__device__ void by_default(int = waits()) {}
struct waits_at_start {
  int done = waits();
};
struct waits_at_end {
  __device__ ~waits_at_end() { copy_wait(); }
};
struct holds_one {
  waits_at_end member;
  __device__ ~holds_one() {}
};

TILE __global__ void waits_out_of_sight(float* p) {
  TENSORS
#define WAITS(...) copy(ga, sa); __VA_ARGS__; mm.execute(sa, sb, acc); __syncthreads();
  WAITS(by_default())
  WAITS(waits_at_start made)
  WAITS(waits_at_end())
  WAITS({ holds_one made; })
  WAITS((+[] { copy_wait(); })())
}

TILE __global__ void silenced(float* p) {
  TENSORS
  copy(ga, sa);
  mm.execute(sa, sb, acc); // NOLINT(mathdx-missing-wait)
}
