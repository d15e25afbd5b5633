// What the null stream means in the file that is being compiled.
#pragma once

#include <cuda_runtime_api.h>

namespace mathdx::detail {

// Functions take this as a template argument, so that the linker keeps those of differently built files apart.
#ifdef __CUDART_API_PER_THREAD_DEFAULT_STREAM
constexpr bool null_is_per_thread = true;
#else
constexpr bool null_is_per_thread = false;
#endif

// For code that is compiled once, where null is always the legacy stream.
inline cudaStream_t explicit_stream(cudaStream_t stream, bool is_per_thread) {
  return stream == nullptr && is_per_thread ? cudaStreamPerThread : stream;
}

}  // namespace mathdx::detail
