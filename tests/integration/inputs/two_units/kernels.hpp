// Annotated functions in a header that two translation units include.
#pragma once

#include <algorithm>
#include <complex>
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace std;
using namespace mathdx;

inline constexpr descriptor small{
    .size = {16, 16, 16}, .precision = f32, .arrangement = {row_major, col_major, row_major}};

[[mathdx::matmul(small, {.with_pipeline = true})]]
__global__ void gemm(device_pipeline<float> p, float alpha, float beta);

template <class T>
[[mathdx::matmul(mm, small)]] __global__ void one_tile(const T* a, const T* b, T* c) {
  auto [sa, sb] = mm.shared();
  copy(make_tensor(a, mm.get_layout_gmem_a()), sa);
  copy(make_tensor(b, mm.get_layout_gmem_b()), sb);
  copy_wait();
  mm.execute(sa, sb).store(make_tensor(c, mm.get_layout_gmem_c()));
}

// Has internal linkage, so that each unit launches both kernels itself.
static int run_both() {
  const sample::device_array<float> a(256), b(256), c(256);
  sample::require(launch<one_tile<float>>({.grid = 1}, a.data(), b.data(), c.data()));
  const auto p = make_pipeline(matrix(a.data(), 16, 16, row_major), matrix(b.data(), 16, 16, col_major),
                               matrix(c.data(), 16, 16, row_major));
  sample::require(launch<gemm>({}, p, 1.f, 2.f));
  return c.check(
      [&](int i) { return 3 * sample::sum(16, [&](int j) { return a[i / 16 * 16 + j] * b[i % 16 * 16 + j]; }); });
}

int run_in_other_unit();
