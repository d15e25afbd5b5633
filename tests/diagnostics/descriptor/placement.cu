// RUN: %verify %s
#include "common.hpp"

[[mathdx::matmul(mm, small)]] int variable; // expected-error {{[[mathdx::matmul]] belongs before a __global__ or __device__ function [mathdx-placement]}}
struct [[mathdx::matmul(mm, small)]] type {}; // expected-error {{belongs before a __global__ or __device__ function}}
__global__ void statement() { [[mathdx::matmul(mm, small)]]; } // expected-error {{belongs before a __global__ or __device__ function}}

// expected-error@+1 {{'on_host' has a [[mathdx::matmul]], so it must be __global__ or __device__}}
[[mathdx::matmul(mm, small)]] void on_host() { mm.sync(); }
// expected-error@+1 {{[[mathdx::matmul]] needs a function with a plain body or none}}
[[mathdx::matmul(mm, small)]] __device__ void deleted() = delete;

[[mathdx::matmul(mm, small)]] __global__ void forward(); // expected-note {{on a declaration, it has no effect}}
__global__ void forward() { mm.sync(); mm.sync(); } // expected-error {{[[mathdx::matmul]] must be on this definition of 'forward'}}
