// A warning appears once, however many architectures are built, and obeys -w, -Werror and its own switch.
// RUN: %cuda -fsyntax-only --cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90a %s 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: not %device -Werror %s 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: %device -w %s 2>&1 | count 0
// RUN: %device -Werror -fplugin-arg-mathdx-no-deprecated %s
#include "common.hpp"

// CHECK: :[[@LINE+2]]:60: warning: 'transpose_mode' is deprecated; write '.arrangement = {row_major, col_major, col_major}' [mathdx-deprecated]
// ERROR: error: 'transpose_mode' is deprecated
[[mathdx::matmul(mm, {.size = {8, 8, 8}, .precision = f32, .transpose_mode = {transposed, non_transposed}})]]
__global__ void blas() {}

[[mathdx::matmul(mm, {.size = {8, 8, 8}, .precision = f32, .transpose_mode = {transposed, transposed}})]] // NOLINT(other, mathdx-deprecated)
__global__ void silenced() {}
