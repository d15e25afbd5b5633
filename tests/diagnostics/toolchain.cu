// RUN: not %clang %flags -fsyntax-only --cuda-gpu-arch=sm_80 --cuda-gpu-arch=sm_90a %s 2>&1 | FileCheck %s --check-prefix=PLUGIN --implicit-check-not=error:
// PLUGIN: error: {{.*}}mathdx needs its Clang plugin: add -fplugin={{.*}}[mathdx-toolchain]

// RUN: not %device -DNO_HEADER %s 2>&1 | FileCheck %s --check-prefix=HEADER --implicit-check-not=error:
// HEADER: error: {{..}}mathdx::matmul]] needs '#include <mathdx/mathdx.hpp>' before it [mathdx-toolchain]

// RUN: not %device -fplugin-arg-mathdx-no-size %s 2>&1 | FileCheck %s --check-prefix=ARGUMENT --implicit-check-not=error:
// ARGUMENT: error: unknown plugin argument 'no-size'; -fplugin-arg-mathdx-no-TAG silences one of deprecated,

// RUN: not %device -std=c++17 %s 2>&1 | FileCheck %s --check-prefix=STANDARD --implicit-check-not=error:
// STANDARD: error: {{.*}}mathdx needs C++20

// Headers whose descriptor has a key more:
// RUN: rm -rf %t && mkdir -p %t/mathdx/matmul
// RUN: sed 's/^};/  detail::scalar_key<"new_key", bool> new_key{};\n};/' %root/include/mathdx/matmul/descriptor.hpp > %t/mathdx/matmul/descriptor.hpp
// RUN: not %clang -I%t %flags -fplugin=%plugin -fsyntax-only --cuda-host-only %s 2>&1 | FileCheck %s --check-prefix=VERSION --implicit-check-not=error:
// VERSION: error: the mathdx headers and the plugin are of different versions; use one installation [mathdx-toolchain]

#ifdef NO_HEADER
#define PARTS {.size = {8, 8, 8}}
#else
#include "common.hpp"
#define PARTS {.size = {8, 8, 8}, .precision = f32, .arrangement = {row_major, row_major, row_major}}
#endif

[[mathdx::matmul(mm, PARTS)]] __global__ void first() { mm.sync(); }
[[mathdx::matmul(mm, PARTS)]] __global__ void second() { mm.sync(); }
