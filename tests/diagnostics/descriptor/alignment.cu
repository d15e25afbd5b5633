// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{alignment of B is 2 bytes, but f32 values need a multiple of 4 [mathdx-alignment]}}
[[mathdx::matmul(mm, small, {.precision = f32, .alignment = {4, 2, 4}})]] __global__ void below_value() { mm.sync(); }

// expected-error@+1 {{alignment of A is 12 bytes, but must be a power of two of at most 16; 4 would pass [mathdx-alignment]}}
[[mathdx::matmul(mm, small, {.alignment = {12, 16, 16}})]] __global__ void not_a_power() {}

// expected-error@+1 {{global_memory_alignment of A is 128 bytes, but must be a power of two of at most 16; 16 would pass}}
[[mathdx::matmul(mm, small, {.global_memory_alignment = 128})]] __global__ void too_large() {}

// One token gives one error, although it serves three operands.
// expected-error@+1 {{alignment of C is 1 byte, but f32 values need a multiple of 4}}
[[mathdx::matmul(mm, small, {.alignment = 1})]] __global__ void one_for_all() {}

// expected-error@+1 {{alignment of A is 8 bytes, but complex f64 values need a multiple of 16}}
[[mathdx::matmul(mm, small, {.precision = f64, .data_type = data_type::complex, .alignment = 8})]] __global__ void pairs() {}

[[mathdx::matmul(mm, small, {.alignment = {2, 16, 4}, .global_memory_alignment = 16})]] __global__ void valid() {}
