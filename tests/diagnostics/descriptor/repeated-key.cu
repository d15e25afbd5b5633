// RUN: %verify %s
#include "common.hpp"

[[mathdx::matmul(mm, base, {.size = {8, 8, 8},     // expected-note {{first given here}}
                            .size = {16, 8, 8}})]] // expected-error {{'size' is given twice in one part; only a later part can override it [mathdx-repeated-key]}}
__global__ void twice() { mm.sync(); }
