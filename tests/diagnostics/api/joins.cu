// RUN: %verify %s
#include "common.hpp"

[[mathdx::matmul(mm, small)]] __global__ void arguments(partial_results<small> partials, float* other) {
  auto acc = mm.get_accumulator();
  auto rows = mm.make_row_vector(0.F);
  auto parts = mm.make_row_parts(0.F);
  auto half = slice_cols<0, 8>(acc);
  const auto fixed = acc;
  const auto any = [](const auto&...) {};
  const join_part own{0, blockIdx.x, gridDim.x};
  if (mm.join(other, own, any, acc)) return;      // expected-error {{join first takes a kernel parameter of type partial_results<D>, not float * [mathdx-join]}}
  if (mm.join(partials, own, any)) return;        // expected-error {{after its function, join takes accumulators, fragments and vectors}}
  if (mm.join(partials, own, any, half)) return;  // expected-error {{of a slice give the whole accumulator}}
  if (mm.join(partials, own, any, parts)) return; // expected-error {{of row or column parts what their reduce gives}}
  if (mm.join(partials, own, any, fixed)) return; // expected-error {{they must be variables, and not const}}
  if (mm.join(partials, own, [](float, float) {}, acc)) return;           // expected-error {{the function must take another part's 1 values, each as const auto&}}
  if (mm.join(partials, own, [](const auto& x) { return x; }, acc)) return; // expected-error {{the function returns nothing}}
  if (mm.join(partials, own, any, acc, rows)) return; // expected-error {{these values take 2176 bytes, but a part has room for 2048}}
}

[[mathdx::matmul(mm, piped)]] __global__ void pipelined(device_pipeline<__half> p, partial_results<piped> partials) {
  mm.for_each_tile(p, [&](auto& acc, auto) {
    if (mm.join(partials, {0, 0, 1}, [](const auto&) {}, acc)) return; // expected-error {{a kernel with a pipeline cannot join}}
  });
}

[[mathdx::matmul(mm, small)]] __global__ void unasked(partial_results<small> partials) {
  auto acc = mm.get_accumulator();
  mm.join(partials, {0, 0, 1}, [](const auto&) {}, acc); // expected-warning {{ignoring return value}}
}
