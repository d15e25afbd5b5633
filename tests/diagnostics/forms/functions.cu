// The attribute on every kind of function that is not a template.
// RUN: %compile -Wno-c++23-lambda-attributes -c -O0 -g -o %t.o %s
#include "forms.hpp"

#define KERNEL(N, M) [[mathdx::matmul(mm, base, {.size = {M, 16, 16}})]] __global__ void from_macro_##N() B(M)
KERNEL(1, 8) KERNEL(2, 16) OF(8, from_macro_1) OF(16, from_macro_2)

#define entry oops
#define site oops
A(8) __global__ void beside_macros() B(8)
#undef entry
#undef site

A(8) static __global__ void internal() B(8) OF(8, internal)
extern "C" { A(9) __global__ void c_block() B(9) } OF(9, c_block)
extern "C" A(8) __global__ void c_prefix() B(8)
namespace { A(10) __global__ void unnamed() B(10) } OF(10, unnamed)
namespace x::y { A(11) __global__ void nested() B(11) } OF(11, x::y::nested)
void launches() { internal<<<1, 32>>>(); unnamed<<<1, 32>>>(); }

A(8) __global__ void overloaded(float*) B(8)
A(9) __global__ void overloaded(float*, int) B(9)
OF(8, (void (*)(float*))overloaded) OF(9, (void (*)(float*, int))overloaded)

__global__ void declared_plain();
A(8) __global__ void declared_plain() B(8) OF(8, declared_plain)
A(8) __global__ void declared_annotated();
A(8) __global__ void declared_annotated() B(8) OF(8, declared_annotated)

__global__ A(8) void after_global() B(8)
__global__ void after_name A(8) () B(8)
A(8) __global__ void hidden([[maybe_unused]] int hidden, [[maybe_unused]] int base) B(8)

struct members {
  static constexpr int rows = 8;
  int x;
  A(rows) __device__ void method() const B(8)
  A(9) __device__ static void class_method() B(9)
  A(7) friend __device__ void a_friend(members) B(7)
  A(6) __device__ members() : x{1} B(6)
  A(5) __device__ explicit members(int);
  A(4) __global__ static void kernel() B(4)
  __device__ void out_of_line();
};
A(5) __device__ members::members(int given) : x(given) B(5)
A(8) __device__ void members::out_of_line() B(8)
OF(4, members::kernel)
__global__ void calls_members() { members{}.method(); members::class_method(); a_friend(members(1)); members{}.out_of_line(); }

A(8) __global__ void lambdas(float* p) {
  [&] { mm.sync(); }();
  [=](auto) { mm.sync(); }(p);
  [](float*) { mm.sync(); }(p);
}
__global__ void on_lambda() { [] A(8) () B(8) (); }
__global__ void local_declaration(float* p) { A(8) __device__ void elsewhere(float*); int mm = 1; p[0] = mm; }

A(8) __device__ constexpr int constant() { return mm.m; }
static_assert(constant() == 8);
A(8) __device__ auto deduced() noexcept { return mm.m; }
A(8) __host__ __device__ int both_sides() { auto* address = &mm; return address->m; }
__host__ __device__ A(8) int both_sides_first() { return mm.m; }
int on_host() { return both_sides() + both_sides_first(); }

A(8) __global__ void empty() {}
A(8) __global__ void digraphs() <% mm.sync(); %>
A(8) __global__ void jumps(int i) { switch (i) { case 1: goto end; } end:; }
A(8) __global__ void asks_itself() { OF(8, asks_itself) }
A(8) __global__ void opens_with_unroll() {
#pragma unroll
  for (int i = 0; i < 4; i++) mm.sync();
}
A(8) __global__ void opens_with_directive() { // a comment
#if 0
}
#endif
  mm.sync();
}

[[mathdx::matmul(mm, small), mathdx::matmul(nn, small, {.size = {9, 8, 8}})]] __global__ void opens_with_pragma() {
#pragma clang fp contract(off)
#pragma STDC FP_CONTRACT OFF
  static_assert(mm.m == 32 && nn.m == 9);
}
[[mathdx::matmul(qk, small)]] [[mathdx::matmul(pv, small, {.size = {9, 8, 8}})]] __global__ void two() { qk.sync(); pv.sync(); }
OF(32, two) OF(9, two, 1)
