// The attribute on templates, with values that depend on their parameters.
// RUN: %compile -c -O0 -g -o %t.o %s
#include "forms.hpp"

template <class T, int N = 4> A(N * sizeof(T)) __global__ void typed() B(N * sizeof(T))
OF(16, typed<int>) OF(16, typed<double, 2>)
template __global__ void typed<char>();

template <int... N> A((N + ...)) __global__ void folded() B((N + ...))
template <int... N> [[mathdx::matmul(mm, base, {.size = {N...}})]] __global__ void expanded() B(4)
OF(6, folded<1, 2, 3>) OF(4, expanded<4, 5, 6>)
template __global__ void folded<8, 8>();

A(8) __global__ void abbreviated(auto) B(8)
OF(8, abbreviated<int>)

template <int N> A(N) __global__ void specialised() B(N)
template <> A(24) __global__ void specialised<1>() B(24)
extern template __global__ void specialised<3>();
OF(24, specialised<1>) OF(2, specialised<2>) OF(3, specialised<3>)

template <int> __global__ void redeclared();
template <int Q> A(Q) __global__ void redeclared() B(Q)
template <int Z> __global__ void redeclared();
OF(3, redeclared<3>)

template <int N> struct outer {
  static constexpr int rows = N + 1;
  A(rows) __device__ void method() B(N + 1)
  template <int J> A(N * J) __device__ void inner() B(N * J)
  template <int J> A(N * J) __global__ static void inner_kernel() B(N * J)
  A(N) __global__ static void kernel() B(N)
  A(N) friend __device__ void a_friend(outer) B(N)
  __device__ void out_of_line();
};
template <int Q> A(Q) __device__ void outer<Q>::out_of_line() B(Q)
template <> A(5) __device__ void outer<1>::out_of_line() B(5)
OF(6, outer<2>::inner_kernel<3>) OF(5, outer<5>::kernel)
__global__ void calls() { outer<4> o; o.method(); o.inner<2>(); o.out_of_line(); a_friend(o); outer<1>{}.out_of_line(); }

template <class> struct partial;
template <int N, class T> struct partial<T[N]> { A(N) __global__ static void kernel() B(N) };
OF(3, partial<int[3]>::kernel)

template <int N> requires (N > 0) A(N) __global__ auto constrained() -> void B(N)
template <int N> A(N) __device__ auto trailing() noexcept -> int requires (N > 1) { return mm.m; }
template <int N> A(N) __global__ void asks_itself() { OF(N, asks_itself<N>) [](auto) { mm.sync(); }(trailing<N>()); }
template <int N> __global__ void local_class() { struct local { A(N) __device__ static void f() B(N) }; local::f(); }
template <int N> A([] { return N; }()) __global__ void from_lambda() B(N)
OF(7, from_lambda<7>)

template <int N> constexpr descriptor sized = merge(base, {.size = {N, 8, 8}});
template <descriptor D> [[mathdx::matmul(mm, sized<3>, D)]] __global__ void described() B(32)
template <descriptor D> [[mathdx::matmul(mm, D)]] __global__ void described_alone() B(32)
template <precision P, arrangement Order>
[[mathdx::matmul(mm, small, {.precision = P, .arrangement = {Order, Order, Order}})]] __global__ void enumerated() B(32)

// A template that nothing instantiates is not judged.
template <int N> A(N - N) __global__ void never_instantiated() B(0)

// The definition may follow a launch that is itself in a template.
template <auto Kernel> void start() { Kernel<<<1, matmul_of<Kernel>::block_size>>>(); }
__global__ void late();
void launches() {
  start<late>();
  abbreviated<<<1, 32>>>(1);
  start<constrained<8>>();
  start<asks_itself<8>>();
  local_class<8><<<1, 32>>>();
  start<from_lambda<8>>();
  start<from_lambda<9>>();
  start<described<small>>();
  start<described_alone<small>>();
  start<enumerated<f64, col_major>>();
  start<outer<2>::inner_kernel<3>>();
  start<redeclared<4>>();
}
A(8) __global__ void late() B(8)
