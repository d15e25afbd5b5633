// RUN: mathdx explain %s --html %t.html -- %flags --cuda-gpu-arch=sm_90a | FileCheck %s
// RUN: FileCheck %s --check-prefix PAGE < %t.html
// RUN: mathdx explain %s --json -- %flags --cuda-gpu-arch=sm_75 | %python -m json.tool --compact | FileCheck %s --check-prefix JSON
// RUN: %device -Rpass=mathdx %s 2>&1 | FileCheck %s --check-prefix REMARK
#include "solvers_and_ffts.hpp"

// CHECK:      's' in blocked (64x64, 2 right-hand sides, f64, lu with pivoting) on sm_90a
// CHECK-NEXT:   panels of {{[0-9]+}} in registers, updates by {{[0-9x]+}} products on mma.sync
// CHECK-NEXT:   1 problem of 128 threads, {{[0-9]+}} shared bytes
// PAGE:       A by bank: 64x64, row_major, ld
// PAGE-NEXT:  data-kind="banks" data-cols="64" data-values="[0,8,16,
// JSON:       "architecture":"sm_75","attribute":"solve","complex":false,{{[^}]*}} products on fma",{{[^}]*}}"method":"lu",
// JSON-SAME:  "precision":"f64","problems_per_block":1,{{[^}]*}}"size":[64,64,2],{{[^}]*}}"threads":128,"threads_per_problem":128}
// REMARK:     remark: 's' (64x64, 2 right-hand sides, f64, lu with pivoting) on sm_90a: panels of
SOLVER(.size = {64, 64, 2}, .precision = f64, .block_size = 128) __global__ void blocked() {}

// CHECK:      's' in substitution (8x8, 1 right-hand side, complex f32, triangular, upper, unit diagonal) on sm_90a
// CHECK-NEXT:   substitution in registers
// CHECK-NEXT:   2 problems of 32 threads
SOLVER(.size = {8, 8, 1}, .data_type = data_type::complex, .method = triangular, .triangle = upper, .unit_diagonal = true,
       .block_size = 64, .execution = per_warp)
__global__ void substitution() {}

// CHECK:      'f' in by_thread (8 points, complex f32, row_major) on sm_90a
// CHECK-NEXT:   radices 8
// CHECK-NEXT:   32 signals of 1 thread, 8 elements each, 0 shared bytes
// PAGE:       Spectrum by owner: 1x8
// PAGE-NEXT:  data-values="[0,0,0,0,0,0,0,0]"
// JSON-SAME:  {"algorithm":"radices","architecture":"sm_75","attribute":"fft","complex":true,"elements_per_thread":8,
// JSON-SAME:  "radices":[8],"shared_bytes":0,"signals_per_block":32,"size":8,{{[^}]*}}"threads":32,"threads_per_signal":1}
// REMARK:     remark: 'f' (8 points, complex f32, row_major) on sm_90a: radices 8, 32 signals of 1 thread
FFT(.size = 8, .block_size = 32, .execution = per_thread) __global__ void by_thread() {}

// CHECK:      'f' in pairs (254 points, f32, col_major) on sm_90a
// CHECK-NEXT:   127 pairs, Rader over 126, radices {{[0-9]+}} x {{[0-9]+}}
// CHECK-NEXT:   4 signals of 16 threads, 16 elements each
// PAGE:       Spectrum by owner: 128x4
// JSON-SAME:  {"algorithm":"rader",{{[^}]*}}"complex":false,{{[^}]*}}"passed_over":null,
FFT(.size = 254, .data_type = data_type::real, .arrangement = col_major, .signals_per_block = 4, .elements_per_thread = 16)
__global__ void pairs() {}

// CHECK:      'f' in slow (83 points, complex f64, row_major) on sm_90a
// CHECK-NEXT:   Bluestein over {{[0-9]+}}, radices
// CHECK:        not radices alone, because 83 is a prime; the next good size is 84
// PAGE:       <p class="advice">not radices alone, because 83 is a prime; the next good size is 84</p>
// JSON-SAME:  {"algorithm":"bluestein",{{[^}]*}}"passed_over":{"change":"the next good size is 84","instruction":"radices alone","reason":"83 is a prime"}
// REMARK:     note: not radices alone, because 83 is a prime
FFT(.size = 83, .precision = f64) __global__ void slow() {}
