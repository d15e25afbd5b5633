// RUN: %verify %s
#include "kernel.hpp"

TILE __global__ void forms(float* p) {
  TENSORS
  const auto same = [](float x) { return x; };
  mm.execute(sa);                          // expected-error {{execute takes (a, b), (a, b, acc), (alpha, a, b, beta, c) or (alpha, a, lda, b, ldb, beta, c, ldc) [mathdx-execute]}}
  mm.execute_async(1.f, sa, sb, 0.f, sc);  // expected-error {{execute_async takes (a, b) or (a, b, acc)}}
  mm.execute(sa, sb, sc);                  // expected-error {{C in memory needs factors: execute(alpha, a, b, beta, c)}}
  mm.execute(1.f, sa, 64, sb, 64, 0.f, sc, 16); // expected-error {{with leading dimensions execute takes pointers}}
  mm.execute(sa, sb, acc, same, same, same);    // expected-error {{without C in memory execute takes two functors at most}}
  mm.execute(1.f, sa, sb, 0.f, sc, same, same, same, same, same); // expected-error {{execute takes four functors at most}}
}

TILE __global__ void operands(float* p, const float* constant, complex<float>* pairs, void* untyped) {
  TENSORS
  const auto frozen = acc;
  mm.execute(sb, sa);                      // expected-error {{A is 64x16, but must be 32x64 [mathdx-shape]}}
  mm.execute(1.f, sa, sb, 0.f, sa);        // expected-error {{is 32x64, but must be 32x16}}
  mm.execute(1.f, p, p, 0.f, constant);    // expected-error {{is written, so it cannot hold const float [mathdx-const]}}
  mm.execute(sa, sb, frozen);              // expected-error {{the accumulator is written, so it cannot be const}}
  mm.execute(p, pairs);                    // expected-error {{must hold real values [mathdx-value-type]}}
  mm.execute(untyped, p);                  // expected-error {{void is not a matrix value}}
  mm.execute(1.f, sa, sb, "zero", sc);     // expected-error {{alpha and beta must be numbers}}
  mm.execute(complex<float>(1, 1), sa, sb, 0.f, sc); // expected-error {{[mathdx-value-type]}}
  mm.execute(sa, sb, acc, [](float, float) { return 0.f; }); // expected-error {{an element functor must take one float and return a number}}
}

[[mathdx::matmul(mm, piped)]] __global__ void pipelined(float* p) {
  mm.execute(p, p); // expected-error {{a pipelined product runs through for_each_tile or get_tile, not execute}}
}
