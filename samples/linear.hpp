// A linear layer of any size, y = relu(x w + bias), in one kernel. The demo and the benchmark run it too.
// The ReLU is a comparison, because fmaxf would turn a NaN into 0.
#pragma once

#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

// clang-format off
// NOLINTBEGIN(misc-definitions-in-headers): a program includes this once
[[mathdx::matmul(mm, {.precision = {bf16, bf16, f32},
                      .arrangement = {row_major, col_major, row_major},
                      .with_pipeline = true})]]
__global__ void linear(device_pipeline<__nv_bfloat16> p, const float* bias) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x, int /*row*/, int col) { return x + bias[col] <= 0 ? 0 : x + bias[col]; });
    acc.store(tile.c());
  });
}
// NOLINTEND(misc-definitions-in-headers)
// clang-format on

}  // namespace sample
