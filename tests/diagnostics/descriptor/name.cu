// RUN: %verify %s
#include "common.hpp"

// expected-error@+1 {{a function with a body needs a name for its product [mathdx-name]}}
[[mathdx::matmul(small)]] __global__ void unnamed() { mm.sync(); }

[[mathdx::matmul(mm, small)]] // expected-note {{the first is here}}
[[mathdx::matmul(mm, small)]] // expected-error {{two products are named 'mm'}}
__global__ void twice() { mm.sync(); }

// expected-error@+2 {{the product and a parameter are both named 'a'}}
// expected-note@+1 {{the parameter is here}}
[[mathdx::matmul(a, small)]] __global__ void like_parameter(float* a) { a[0] = 1; a.sync(); }
