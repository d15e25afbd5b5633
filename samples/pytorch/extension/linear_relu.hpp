// What the operator and the kernel share.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string>

// x is m by k, w is n by k and y is m by n, all bf16 with contiguous rows.
struct linear_operands {
  const void* x;
  const void* w;
  const float* bias;
  void* y;
  std::int64_t m, n, k, x_stride, w_stride;
};

// Returns what went wrong, or nothing.
std::string launch_linear_relu(const linear_operands& on, cudaStream_t stream);
