// RUN: %verify %s
// RUN: %host --cuda-gpu-arch=sm_90a -Xclang -verify %s
#include "common.hpp"

[[mathdx::matmul(mm, small)]] __global__ void tile(const float*, int) {}

void calls(float* x, double* y, const float* constant, void* untyped) {
  (void)launch<tile>({}, x);    // expected-error {{the kernel takes 2 arguments after the launch_config, not 1 [mathdx-launch]}}
  (void)launch<tile>({}, y, y); // expected-error {{argument 1 is double *, but the kernel takes const float * [mathdx-launch]}}
  matrix(untyped, 8, 8, row_major); // expected-error {{void is not a matrix value}}

  const auto single = matrix(x, 8, 8, row_major);
  make_pipeline(single, single, matrix(constant, 8, 8, row_major)); // expected-error {{C is written, so it cannot be a matrix of const float [mathdx-const]}}
  make_pipeline(single, single, matrix(y, 8, 8, row_major), single); // expected-error {{both B operands must hold one type, not float and double}}
}
