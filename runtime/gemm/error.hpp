// Failures are thrown inside the library, and become statuses at its interface.
#pragma once

#include <mathdx/gemm.hpp>

#include "../launch/failure.hpp"

namespace mathdx::detail::gemm {

template <class... Parts>
std::string concat(const Parts&... parts) {
  return failure(status_code::ok, parts...).message();
}

template <class... Parts>
[[noreturn]] void fail(mathdx_gemm_status code, const Parts&... parts) {
  throw gemm_error(code, concat(parts...));
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(MATHDX_GEMM_INVALID_ARGUMENT, parts...);
}

inline void require(const status& result) {
  switch (result.code()) {
    case status_code::ok: return;
    case status_code::invalid_argument: refuse(result.message());
    case status_code::invalid_launch:
    case status_code::no_code: fail(MATHDX_GEMM_NOT_SUPPORTED, result.message());
    case status_code::no_device: fail(MATHDX_GEMM_NO_DEVICE, result.message());
    case status_code::out_of_memory: fail(MATHDX_GEMM_OUT_OF_MEMORY, result.message());
    default: fail(MATHDX_GEMM_CUDA_ERROR, result.message());
  }
}

// `doing` completes "CUDA could not ...".
inline void require(cudaError_t error, const char* doing) { require(from_cuda(error, doing)); }

template <class Range>
std::string joined(const Range& items, const char* separator = ", ") {
  std::string all;
  for (const auto& item : items) {
    if (!all.empty()) all += separator;
    if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(item)>>) {
      all += std::to_string(item);
    } else {
      all += item;
    }
  }
  return all;
}

}  // namespace mathdx::detail::gemm
