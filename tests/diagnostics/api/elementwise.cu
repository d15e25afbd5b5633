// The results of transform and map, slices, and buffers for reductions.
// RUN: %verify %s
// RUN: %host --cuda-gpu-arch=sm_90a -Xclang -verify %s
#include "kernel.hpp"

[[mathdx::matmul(mm, small, {.precision = {i8, i8, i32}})]] __global__ void integers() {
  auto acc = mm.get_accumulator();
  auto counts = mm.make_row_vector(0);
  acc.transform([](int x) { return x * .5f; });   // expected-error {{the function returns float, which transform would round to int; use map, which gives new values of float [mathdx-transform]}}
  counts.transform([](int x) { return x * .5; }); // expected-error {{the function returns double, which transform would round to int}}
  acc.map([](int x) { return x * .5f; });
}

TILE __global__ void results(float* p) {
  TENSORS
  acc.transform([](float x) { return float2{x, x}; }); // expected-error {{the function returns float2, a pair, but must return one real number for each element [mathdx-transform]}}
  acc.transform([](float) {});                         // expected-error {{the function returns void, but must return one number; for side effects alone, use for_each}}
  acc.map([&](float) { return p; }).store(gc);         // expected-error {{the function returns float *, but must return one number}}
  acc.map([](float, int) { return 0.f; }).store(gc);   // expected-error {{the function must take a float and 0 more values, with or without (int row, int col)}}
  acc.for_each([](float) {}, acc);                     // expected-error {{the function must take a float and 1 more values}}
}

TILE __global__ void slices(float* p) {
  TENSORS
  slice_cols<8, 16>(acc).clear(); // expected-error {{the slice takes 16 from 8 on, but the accumulator has 16 [mathdx-shape]}}
  slice_rows<-1, 4>(acc).clear(); // expected-error {{the slice takes 4 from -1 on, but the accumulator has 32}}
  slice_rows<0, 0>(acc).clear();  // expected-error {{the slice takes 0 from 0 on}}
  slice_cols<0, 8>(sc);           // expected-error {{a slice is taken of an accumulator, not of mathdx::tensor<...> [mathdx-fragment]}}
  slice_cols<0, 8>(acc).store(gc); // expected-error {{is 32x16, but must be 32x8}}
}

// What is done with a refused slice draws no second error.
TILE __global__ void uses_refused_slice(float* p) {
  TENSORS
  auto beyond = slice_cols<12, 8>(acc); // expected-error {{the slice takes 8 from 12 on}}
  beyond.transform([](float x, float y) { return x * y; }, slice_cols<0, 8>(acc));
  beyond.store(make_tensor(p, make_layout<32, 8>()));
}

TILE __global__ void wider_values(double* sums) {
  __shared__ reduction_buffer<mm> narrow;
  __shared__ reduction_buffer<mm, double> wide;
  const auto add = [](double x, double y) { return x + y; };
  const auto exact = mm.get_accumulator().map([](float x) { return static_cast<double>(x); });
  exact.reduce_cols(add, narrow).store(sums); // expected-error {{or for wider values a reduction_buffer<mm, double> [mathdx-functor]}}
  exact.reduce_cols(add, wide).store(sums);
}
