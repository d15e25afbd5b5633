// Builds failed statuses.
#pragma once

#include <cuda_runtime_api.h>

#include <sstream>

#include <mathdx/launch/status.hpp>

// Returns a failed status from the caller.
#define MATHDX_TRY(call)                                            \
  do {                                                              \
    if (::mathdx::status tried = (call); !tried.ok()) return tried; \
  } while (false)

namespace mathdx::detail {

template <class... Parts>
[[gnu::cold]] status failure(status_code code, const Parts&... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  (message << ... << parts);
  return {code, message.str()};
}

template <class... Parts>
status bad_argument(const Parts&... parts) {
  return failure(status_code::invalid_argument, parts...);
}

template <class... Parts>
status bad_launch(const Parts&... parts) {
  return failure(status_code::invalid_launch, parts...);
}

// `doing` completes "CUDA could not ...".
inline status from_cuda(cudaError_t error, const char* doing) {
  if (error == cudaSuccess) return {};
  // The status carries the error, so the user's next cudaGetLastError should not.
  cudaGetLastError();
  if (error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver || error == cudaErrorStubLibrary) {
    return failure(status_code::no_device, "there is no CUDA device (", cudaGetErrorString(error),
                   "); to run without one, start the program with mathdx-sim");
  }
  return failure(error == cudaErrorMemoryAllocation ? status_code::out_of_memory : status_code::cuda_error,
                 "CUDA could not ", doing, ": ", cudaGetErrorString(error));
}

}  // namespace mathdx::detail
