// One mistake gives one error: nothing follows from it, in either pass, and no note enters our headers.
// RUN: %verify %s
// RUN: %host --cuda-gpu-arch=sm_90a -Xclang -verify %s
#include "common.hpp"

#define USES                                                   \
  {                                                            \
    auto [sa, sb] = mm.shared();                               \
    copy(make_tensor(p + mm.m, mm.get_layout_gmem_a()), sa);   \
    copy_wait();                                               \
    auto acc = mm.execute(sa, sb);                             \
    acc.transform([](float x) { return x * mm.k; });           \
    a_value_t<mm> values[mm.a_size];                           \
    auto half = slice_cols<0, 4>(mm.get_accumulator());        \
    half.for_each([&](float x) { p[mm.thread_rank()] = x; });  \
    *p = acc.map([](float x) { return -x; }).reduce(fmaxf);    \
    static_assert(mm.n == 3);                                  \
    acc.store(make_tensor(values, mm.get_layout_gmem_c()));    \
  }

// expected-error@+1 {{[mathdx-size]}}
[[mathdx::matmul(mm, base, {.size = {0, 8, 8}})]] __global__ void rule(float* p) USES
// expected-error@+1 {{[mathdx-unknown-key]}}
[[mathdx::matmul(mm, base, {.sise = {8, 8, 8}})]] __global__ void form(float* p) USES
// expected-error@+1 {{use of undeclared identifier 'unheard_of'}}
[[mathdx::matmul(mm, base, {.size = {unheard_of, 8, 8}})]] __global__ void name(float* p) USES
// expected-error@+1 {{expected expression}}
[[mathdx::matmul(mm, base, {.size = })]] __global__ void grammar(float* p) USES
// expected-error@+1 {{an attribute list cannot appear here}}
static [[mathdx::matmul(mm, small)]] __global__ void misplaced(float* p) USES
static_assert(matmul_of<misplaced>::m == 32);
// expected-error@+1 {{attribute cannot be applied to types}}
__global__ void [[mathdx::matmul(mm, small)]] on_type(float* p) USES

template <auto Kernel>
status starts(float* p) {
  using product = matmul_of<Kernel>;
  static_assert(product::a_size == 5);
  typename product::a_value_type value{};
  Kernel<<<1, product::block_dim, product::shared_bytes>>>(&value);
  return launch<Kernel>({.grid = 1}, p);
}
bool all(float* p) { return starts<rule>(p).ok() && starts<form>(p).ok() && starts<name>(p).ok() && starts<grammar>(p).ok(); }

// A template is silent until it is instantiated badly, and then adds a note.
template <int N>
[[mathdx::matmul(mm, base, {.size = {N, 8, 8}})]] // expected-error {{m is -1, but each extent must be at least 1}} expected-error {{m is -2}}
__global__ void dependent(float* p) { mm.sync(); }
template __global__ void dependent<8>(float*);
template __global__ void dependent<-1>(float*); // expected-note {{in instantiation of 'dependent<-1>' requested here}}
status bad(float* p) { return launch<dependent<-2>>({}, p); } // expected-note {{in instantiation of 'dependent<-2>' requested here}}

// A descriptor that two kernels share holds its mistake once, where it is written.
constexpr descriptor common{.size = {8, 8, 8}, .alignment = 3}; // expected-error {{[mathdx-alignment]}}
[[mathdx::matmul(mm, base, common)]] __global__ void first(float* p) USES // expected-note {{the descriptor is used here}}
[[mathdx::matmul(mm, base, common)]] __global__ void second(float* p) USES

using unattached = matmul_type<descriptor{.size = {8, 8, 8},
                                          .precision = {i8, i8, f16}, // expected-error {{[mathdx-precision]}}
                                          .arrangement = {row_major, row_major, row_major}}>;
__global__ void third(float* p) { constexpr unattached mm{}; USES }

// So is the tile of a call that was refused, and all that comes from it.
[[mathdx::matmul(mm, piped)]] __global__ void refused_tile(device_pipeline<float> p, float* out) {
  auto tile = mm.get_tile(p, 1); // expected-error {{[mathdx-pipeline]}}
  auto acc = tile.get_accumulator();
  slice_rows<0, 8>(acc).for_each([&](float x) { out[tile.rows * tile.cols] = x; });
  acc.map([](float x) { return -x; }).store(tile.c());
}
