// Which GPUs take the usual tiles. Those with 99 KiB of shared memory take smaller ones.
#pragma once

#include <cuda_runtime.h>

namespace sample {

// Of a value of __CUDA_ARCH__.
constexpr bool is_small_target(int target) { return target == 860 || target == 880 || target == 890 || target >= 1200; }

// A kernel that does not fit a target is an error, so Clang's pass for a small one leaves out the usual tiles. nvcc
// must meet the same kernels in all its passes.
#if defined(__CUDA_ARCH__) && defined(__clang__) && defined(__CUDA__)
constexpr bool compiles_usual_tiles = !is_small_target(__CUDA_ARCH__);
#else
constexpr bool compiles_usual_tiles = true;
#endif

template <class = void>
__global__ void target_probe() {}

// A large GPU may run the PTX of a small target, and a small one the code for sm_80. Without a device `launch` says so.
inline bool has_little_shared_memory() {
  int device = 0, bytes = 0;
  cudaFuncAttributes code{};
  return cudaGetDevice(&device) == cudaSuccess &&
         cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device) == cudaSuccess &&
         cudaFuncGetAttributes(&code, target_probe<>) == cudaSuccess &&
         (bytes < 163 * 1024 || is_small_target(10 * code.ptxVersion));
}

}  // namespace sample
