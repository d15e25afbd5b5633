// RUN: %verify %s
#include "common.hpp"

__global__ void plain() {} // expected-note {{declared here}}
static_assert(matmul_of<plain>::m == 1); // expected-error {{'plain' has no [[mathdx::matmul]] attribute [mathdx-matmul-of]}}

__global__ void elsewhere(); // expected-note {{declared here}}
int threads = matmul_of<elsewhere>::block_size; // expected-error {{matmul_of needs the definition of 'elsewhere', which is not in sight; define it first, or in a header}}

__global__ void unseen(); // expected-note {{declared here}}
status start() { return launch<unseen>({}); } // expected-error {{launch needs the definition of 'unseen'}}

[[mathdx::matmul(mm, small)]] __global__ void one() {} // expected-note {{declared here}}
using second = matmul_of<one, 1>; // expected-error {{the index is 1, but 'one' has 1 product, numbered from 0}}
second::a_value_type* values = nullptr;

using number = matmul_of<3>; // expected-error {{matmul_of takes a function as its template argument}}
