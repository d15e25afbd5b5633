// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_80 -Xclang -verify %s
// RUN: %cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_61 -Wno-error -Xclang -verify=old %s
#include "common.hpp"

// old-error@+1 {{mathdx needs sm_70 or newer, but the target is sm_61; add a flag such as --cuda-gpu-arch=sm_80 [mathdx-architecture]}}
[[mathdx::matmul(mm, small, {.sm = sm_75})]] __global__ void older() { mm.sync(); }

// expected-error@+1 {{the product is for sm_90a or newer, but is being compiled for sm_80; use --cuda-gpu-arch=sm_90a [mathdx-architecture]}}
[[mathdx::matmul(mm, small, {.sm = sm_90a})]] __global__ void newer() { mm.sync(); }
