// RUN: %verify %s
#include "common.hpp"

constexpr descriptor square = merge(base, {.size = {64, 64, 64}, .whole_rows = true});

[[mathdx::matmul(mm, square, {.triangle = lower})]] [[mathdx::matmul(full, square)]]
__global__ void in_a_tile() {
  auto [sa, sb] = mm.shared();
  auto acc = mm.execute(sa, sb);
  auto all = full.get_accumulator();
  const auto add = [](float x, float y) { return x + y; };
  acc.transform(add, all);
  acc.reduce_rows(add);  // expected-error {{reduce_rows needs all of the tile, but the product has a triangle; use reduce, or for_each with atomics [mathdx-triangle]}}
  full.execute(acc, sb);  // expected-error {{these values exist only in a triangle, but others are needed here}}
  slice_cols<0, 32>(all).transform(add, slice_cols<0, 32>(acc));   // expected-error {{exist only in a triangle}}
  slice_cols<0, 32>(acc).transform(add, slice_cols<32, 32>(acc));  // expected-error {{exist only in a triangle}}
  copy_fragment(slice_cols<0, 16>(acc), slice_cols<0, 16>(all));   // expected-error {{exist only in a triangle}}
}

[[mathdx::matmul(mm, piped, {.triangle = upper})]] __global__ void in_a_pipeline(device_pipeline<__half> p, __half* x) {
  auto t = mm.get_tile(p, 0, 0);
  copy(make_tensor(x, mm.get_layout_gmem_c()), t.c());  // expected-error {{copy would write both triangles of this tile}}
  clear(t.of(matrix(x, 128, 128, row_major)));          // expected-error {{clear would write both triangles}}
}
