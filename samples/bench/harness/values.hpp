// Reads and writes values whose format is known only at run time.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "problem.hpp"

namespace bench {

__device__ inline double load(format type, const void* values, std::size_t index) {
  switch (type) {
    case format::e4m3: return static_cast<float>(static_cast<const __nv_fp8_e4m3*>(values)[index]);
    case format::f16: return __half2float(static_cast<const __half*>(values)[index]);
    case format::bf16: return __bfloat162float(static_cast<const __nv_bfloat16*>(values)[index]);
    case format::tf32:
    case format::f32: return static_cast<const float*>(values)[index];
    case format::f64: return static_cast<const double*>(values)[index];
    case format::i8: return static_cast<const std::int8_t*>(values)[index];
    case format::i32: return static_cast<const std::int32_t*>(values)[index];
  }
  __builtin_unreachable();
}

__device__ inline void store(format type, void* values, std::size_t index, double value) {
  const auto single = static_cast<float>(value);
  switch (type) {
    case format::e4m3: static_cast<__nv_fp8_e4m3*>(values)[index] = __nv_fp8_e4m3(single); break;
    case format::f16: static_cast<__half*>(values)[index] = __float2half(single); break;
    case format::bf16: static_cast<__nv_bfloat16*>(values)[index] = __float2bfloat16(single); break;
    case format::tf32:
    case format::f32: static_cast<float*>(values)[index] = single; break;
    case format::f64: static_cast<double*>(values)[index] = value; break;
    case format::i8: static_cast<std::int8_t*>(values)[index] = static_cast<std::int8_t>(value); break;
    case format::i32: static_cast<std::int32_t*>(values)[index] = static_cast<std::int32_t>(value); break;
  }
}

// For kernels that stride over an array with the whole grid.
constexpr unsigned sweep_threads = 256;
inline unsigned sweep_blocks() { return 4 * device_attribute(cudaDevAttrMultiProcessorCount); }
__device__ inline std::size_t sweep_start() { return blockIdx.x * sweep_threads + threadIdx.x; }
__device__ inline std::size_t sweep_step() { return gridDim.x * sweep_threads; }

}  // namespace bench
