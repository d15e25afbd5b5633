// RUN: %verify %s
#include "common.hpp"

using pipeline = device_pipeline<float>;

// expected-error@+1 {{'few' has 3 parameters, but a __device__ function with no body takes (alpha, a, b, beta, c) or (alpha, a, lda, b, ldb, beta, c, ldc) [mathdx-signature]}}
[[mathdx::matmul(small)]] __device__ void few(float*, float*, float*);
// expected-error@+1 {{parameter 5 is 'c' and must be a pointer to non-const values, but has type 'const float *'}}
[[mathdx::matmul(small)]] __device__ void constant(float, const float*, const float*, float, const float*);
// expected-error@+1 {{parameter 3 is 'lda' and must be an integer, but has type 'float'}}
[[mathdx::matmul(small)]] __device__ void stride(float, float*, float, float*, int, float, float*, int);
// expected-error@+1 {{parameter 1 is 'alpha' and must be a number, but has type 'float *'}}
[[mathdx::matmul(small)]] __device__ void order(float*, float*, float*, float, float);
// expected-error@+1 {{mathdx writes a body only for a function that returns void}}
[[mathdx::matmul(small)]] __device__ int returns(float, float*, float*, float, float*);
// expected-error@+1 {{mathdx writes a body only for a plain function at namespace scope}}
struct type { [[mathdx::matmul(small)]] __device__ void member(float, float*, float*, float, float*); };

// expected-error@+1 {{a kernel with no body needs '.with_pipeline = true'; one tile's product is a __device__ function}}
[[mathdx::matmul(small)]] __global__ void tile(float, float*, float*, float, float*);
// expected-error@+1 {{a pipeline with no body must be a __global__ function}}
[[mathdx::matmul(piped)]] __device__ void device(pipeline, float, float);
// expected-error@+1 {{'alone' has 1 parameter, but a kernel with no body takes (pipeline, alpha, beta)}}
[[mathdx::matmul(piped)]] __global__ void alone(pipeline);
// expected-error@+1 {{parameter 1 is 'pipeline' and must be a device_pipeline, by value, but has type 'pipeline *'}}
[[mathdx::matmul(piped)]] __global__ void pointer(pipeline*, float, float);
