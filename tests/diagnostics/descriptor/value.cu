// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{'size' takes three whole numbers, but has 2 values [mathdx-value]}}
[[mathdx::matmul(mm, base, {.size = {8, 8}})]] __global__ void few() { mm.sync(); }
// expected-error@+1 {{'size' takes three whole numbers, but this value has type 'double'}}
[[mathdx::matmul(mm, base, {.size = {8, 8.5, 8}})]] __global__ void fraction() {}
// expected-error@+1 {{'size' takes three whole numbers, but this value is 'suggested'}}
[[mathdx::matmul(mm, base, {.size = suggested})]] __global__ void not_suggested() {}
// expected-error@+1 {{'precision' takes one or three of e4m3, e5m2, f16,}}
[[mathdx::matmul(mm, small, {.precision = 16})]] __global__ void bits() {}
// expected-error@+1 {{'arrangement' takes three of row_major, col_major, but has 1 value}}
[[mathdx::matmul(mm, small, {.arrangement = row_major})]] __global__ void one_order() {}
// expected-error@+1 {{'with_pipeline' takes true or false, but this value has type 'int'}}
[[mathdx::matmul(mm, small, {.with_pipeline = 1})]] __global__ void not_bool() {}
// expected-error@+1 {{'block_dim' takes 'suggested' or one to three whole numbers, but has 4 values}}
[[mathdx::matmul(mm, small, {.block_dim = {1, 2, 3, 4}})]] __global__ void many() {}
// expected-error@+1 {{'sm' takes one of sm_70, sm_72,}}
[[mathdx::matmul(mm, small, {.sm = "sm_90"})]] __global__ void text() {}
// expected-error@+1 {{this value of 'precision' is none of its enumerators}}
[[mathdx::matmul(mm, small, {.precision = static_cast<precision>(99)})]] __global__ void cast() {}
