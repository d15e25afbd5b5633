// RUN: %verify %s
// RUN: %host --cuda-gpu-arch=sm_90a -Xclang -verify %s
#include "kernel.hpp"

struct opaque { int bits; };

TILE __global__ void making(float* p, opaque* unknown, void* untyped) {
  make_tensor(p, 64); // expected-error {{int is not the layout of a tensor; use one such as mm.get_layout_gmem_a() [mathdx-tensor]}}
  make_tensor(unknown, mm.get_layout_gmem_a()); // expected-error {{opaque is not a matrix value; use a floating, integer or complex type such as float or __half [mathdx-value-type]}}
  make_tensor(untyped, mm.get_layout_gmem_a()); // expected-error {{void is not a matrix value}}
}

TILE __global__ void copying(float* p, const float* constant, complex<float>* pairs) {
  TENSORS
  copy(p, sa);  // expected-error {{the source of a copy must be a tensor, not float *; use make_tensor(pointer, layout) [mathdx-tensor]}}
  copy(ga, sb); // expected-error {{the destination of the copy is 64x16, but must be 32x64 [mathdx-shape]}}
  copy(sa, make_tensor(constant, mm.get_layout_gmem_a())); // expected-error {{the destination of the copy is written, so it cannot hold const float [mathdx-const]}}
  copy(make_tensor(pairs, mm.get_layout_gmem_a()), sa); // expected-error {{the destination of the copy holds float, but must hold complex values [mathdx-value-type]}}
  copy(acc.get_results(), gc); // expected-error {{copy goes between global and shared memory; use copy_fragment for registers [mathdx-copy]}}
  copy_fragment(gc, sc);       // expected-error {{copy_fragment needs registers on one side; use copy between global and shared memory [mathdx-copy]}}
  clear(p);                    // expected-error {{the argument of clear must be a tensor}}
}

[[mathdx::matmul(mm, small, {.shared = shared_none})]] __global__ void nothing_reserved() {
  auto [sa, sb] = mm.shared(); // expected-error {{mm.shared() has no tensors with '.shared = shared_none' [mathdx-shared]}}
}
[[mathdx::matmul(mm, piped)]] __global__ void stages() {
  auto [sa, sb] = mm.shared(); // expected-error {{a pipeline's shared memory holds its stages; use mm.extra_shared() for your own [mathdx-shared]}}
}

TILE __global__ void conjugating(complex<short>* pairs) {
  conj_transpose_view(make_tensor(pairs, mm.get_layout_gmem_a())); // expected-error {{complex<short> cannot hold every conjugate; use transpose_view, and give the product the key 'conjugate' [mathdx-conjugate]}}
}

// A mistake in a template names the instantiation.
template <class Tensor>
__device__ void fills(const Tensor& t) {
  copy(1, t); // expected-error {{the source of a copy must be a tensor, not int}}
}
TILE __global__ void through_template(float* p) {
  TENSORS
  fills(sa); // expected-note {{in instantiation of 'fills}}
}
TILE __global__ void template_arguments(float* p) {
  TENSORS
  using BLAS = decltype(mm);
  copy<BLAS, 16>(ga, sa); // expected-error {{copy takes no template arguments; write mm.copy(from, to, 16) [mathdx-copy]}}
}

TILE __global__ void reshaping(float* p, matrix_view<float> whole) {
  TENSORS
  copy(reshape_view<32, 32>(ga), sa); // expected-error {{the tensor has 2048 elements, which do not make 32x32 [mathdx-shape]}}
  copy(reshape_view<64, 32>(get_tile(whole, mm.a_dim, 0, 0)), sa); // expected-error {{a tile that has an edge, or starts inside a swizzle, cannot be reshaped; reshape first and cut then}}
  reshape_view<2, 2>(p); // expected-error {{the argument of a view must be a tensor, not float *}}
}
