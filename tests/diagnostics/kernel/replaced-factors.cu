// RUN: %verify %s
#include "solvers_and_ffts.hpp"

#define A TILE_OF(a, s.a_dim)
#define B TILE_OF(b, s.b_dim)
#define PRODUCT [[mathdx::matmul(mm, small, {.size = {16, 16, 16}, .precision = f32})]]

SOLVER() __global__ void by_factor(reals a, reals b) {
  auto first = s.factor(A);
  auto second = s.factor(A); // expected-note {{it is replaced here}}
  second.solve(B);
  first.solve(B); // expected-error {{'first' is used after 'factor' has taken its place in the solver's memory; use it before, or give the kernel a second solver [mathdx-replaced-factors]}}
}

SOLVER() __global__ void by_inverse(reals a, reals b) {
  auto factors = s.factor(A);
  s.copy(factors.inverse(), A); // expected-note {{it is replaced here}}
  factors.solve(B); // expected-error {{'factors' is used after 'inverse' has taken its place in the solver's memory; use it before, or give the inverse a place of its own with inverse(tensor)}}
}

SOLVER() PRODUCT __global__ void an_inverse(reals a, reals b) {
  auto inverse = s.factor(A).inverse();
  s.factor(A).solve(B); // expected-note {{it is replaced here}}
  mm.execute(inverse, inverse).store(A); // expected-error {{'inverse' is used after 'factor' has taken its place in the solver's memory; use it before, or give the kernel a second solver}}
}

template <class Factors, class Tensor>
__device__ void refine(const Factors& factors, const Tensor& x) {
  factors.solve(x); // expected-note {{the call leads here}}
}

SOLVER() __global__ void in_a_helper(reals a, reals b) {
  auto first = s.factor(A);
  s.factor(A).solve(B); // expected-note {{it is replaced here}}
  refine(first, B); // expected-error {{'factors' is used after 'factor' has taken its place in the solver's memory; use it before, or give the kernel a second solver}}
}

SOLVER() __global__ void in_the_next_round(reals a, reals b, int rounds) {
  auto first = s.factor(A);
  for (int i = 0; i < rounds; ++i) {
    first.solve(B); // expected-error {{'first' is used after 'factor' has taken its place in the solver's memory; use it before, or give the kernel a second solver}}
    s.factor(A).solve(B); // expected-note {{it is replaced here, in the loop's previous round}}
  }
}

SOLVER() __global__ void silenced(reals a, reals b) {
  auto first = s.factor(A);
  s.factor(A).solve(B);
  first.solve(B); // NOLINT(mathdx-replaced-factors)
}

SOLVER() __global__ void info_outlives_them(reals a, reals b, int* failed) {
  auto first = s.factor(A);
  s.factor(A).solve(B);
  *failed = first.ok() ? 0 : first.info();
}

SOLVER() __global__ void anew_in_each_round(reals a, reals b, int rounds) {
  for (int i = 0; i < rounds; ++i) {
    auto factors = s.factor(A);
    factors.solve(B);
  }
}

SOLVER() __global__ void inverses_and_pairs_in_each_round(reals a, reals b, int rounds) {
  for (int i = 0; i < rounds; ++i) {
    auto first = s.factor(A);
    first.solve(B);
    s.copy(s.factor(A).inverse(), A);
    s.copy_wait();
  }
}

SOLVER() __global__ void by_a_copy(reals a, reals b) {
  auto [sa, sb] = s.shared();
  auto factors = s.factor(A);
  s.copy(B, sb);
  factors.store(sa);
  factors.solve(sb);
  s.copy(A, sa); // expected-note {{it is replaced here}}
  factors.solve(B); // expected-error {{'factors' is used after 'copy' has taken its place in the solver's memory; use it before, or fill another tensor than the A of shared()}}
}

SOLVER(.shared = shared_a) PRODUCT __global__ void by_a_store(reals a, reals b) {
  auto [sa] = s.shared();
  auto factors = s.factor(A);
  mm.get_accumulator().store(sa); // expected-note {{it is replaced here}}
  factors.solve(B); // expected-error {{'factors' is used after 'store' has taken its place}}
}

SOLVER(.shared = shared_b) __global__ void b_is_no_place_of_theirs(reals a, reals b) {
  auto [sb] = s.shared();
  auto factors = s.factor(A);
  s.copy(B, sb);
  factors.solve(sb);
}

SOLVER() __global__ void refilled_in_each_round(reals a, reals b, int rounds) {
  auto [sa, sb] = s.shared();
  s.copy(A, sa);
  for (int i = 0; i < rounds; ++i) {
    auto factors = s.factor(sa);
    factors.solve(B);
    s.copy(A, sa);
  }
}

SOLVER() __global__ void assigned_again(reals a, reals b, int rounds) {
  auto factors = s.factor(A);
  for (int i = 0; i < rounds; ++i) {
    factors.solve(B);
    if (i % 4 == 3) factors = s.factor(A);
  }
  factors = s.factor(A);
  factors.solve(B);
}

SOLVER() __global__ void in_other_branches(reals a, reals b) {
  auto factors = s.factor(A);
  if (factors.ok()) {
    factors.solve(B);
  } else {
    s.factor(TILE_OF(b, s.a_dim)).solve(B);
  }
}

SOLVER() __global__ void after_a_return(reals a, reals b) {
  auto factors = s.factor(A);
  if (!factors.ok()) return s.factor(TILE_OF(b, s.a_dim)).solve(B);
  factors.solve(B);
}

SOLVER() [[mathdx::solve(t, square)]] __global__ void two_solvers(reals a, reals b) {
  auto first = s.factor(A);
  auto second = t.factor(A);
  first.solve(B);
  second.solve(B);
}

SOLVER() __global__ void with_a_place_of_its_own(reals a, reals b) {
  auto factors = s.factor(A);
  factors.inverse(A);
  factors.solve(B);
}

SOLVER() __global__ void inverted_twice(reals a) {
  auto inverse = s.factor(A).inverse();
  s.factor(inverse).inverse(A);
}
