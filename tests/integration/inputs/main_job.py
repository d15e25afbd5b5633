"""What a user of the installed package does first: a fused product, a kernel of their own, and the library."""

import shutil

import mathdx
import numpy as np
from mathdx import gemm

SOURCE = """
#include <cuda_fp16.h>
#include <mathdx/mathdx.hpp>
#include <vector>
using namespace mathdx;

[[mathdx::matmul(mm, {.precision = {f16, f16, f32},
                      .arrangement = {row_major, col_major, row_major},
                      .with_pipeline = true})]]
__global__ void linear(device_pipeline<__half> p, const float* bias) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x, int, int col) { return x + bias[col]; });
    acc.store(tile.c());
  });
}
"""

assert not any(map(shutil.which, ("cc", "g++", "clang", "clang++-22", "nvcc", "ptxas")))
assert "site-packages" in mathdx.__file__

# Small integers, so that the sums are exact.
random = np.random.default_rng(1)
x = random.integers(-3, 4, (77, 64)).astype(np.float16)
w = random.integers(-3, 4, (136, 64)).astype(np.float16)
bias = random.integers(-9, 10, 136).astype(np.float32)
expected = x.astype(np.float32) @ w.T.astype(np.float32) + bias

y = mathdx.matmul(x, w.T, epilogue="tanhf((x + bias[col]) / 32)", bias=bias)
np.testing.assert_allclose(y, np.tanh(expected / 32), rtol=2**-10, atol=0)

y = np.full(expected.shape, np.nan, np.float16)
mathdx.compile(SOURCE).linear(mathdx.pipeline(x, w.T, y), bias)
np.testing.assert_array_equal(y, expected)

np.testing.assert_array_equal(gemm.matmul(x, w.T, bias=bias), expected)
print("the main job works")
