// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{B is conjugated, but the product is real; add '.data_type = data_type::complex', or remove 'conjugate' [mathdx-conjugate]}}
[[mathdx::matmul(mm, small, {.conjugate = {false, true}})]] __global__ void real() {}
[[mathdx::matmul(mm, small, {.conjugate = {false, false}})]] __global__ void harmless() {}
