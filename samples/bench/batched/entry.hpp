// The two functions by which the benchmarks of solvers and FFTs call our kernels.
#pragma once

#include <cuda_runtime.h>

#include <map>
#include <string>

#include <mathdx/mathdx.hpp>

namespace bench {

struct operands {
  void *a, *b, *c;
  int* info;
  long long count;
  cudaStream_t stream;
};

struct batched_row {
  const void* kernel;
  mathdx::status (*launch)(const operands&);
};

// By names such as "cholesky f32 32". Each library defines it.
const std::map<std::string, batched_row>& batched_rows();

template <class T>
std::string row_name(const std::string& kind, int n) {
  return kind + (sizeof(T) == 4 ? " f32 " : " f64 ") + std::to_string(n);
}

}  // namespace bench

// NOLINTBEGIN(misc-definitions-in-headers): a library has one file.
// Gives null, or what went wrong.
extern "C" const char* run_row(const char* row, void* a, void* b, void* c, int* info, long long count, void* stream) {
  static std::string message;
  const mathdx::status result =
      bench::batched_rows().at(row).launch({a, b, c, info, count, static_cast<cudaStream_t>(stream)});
  message = result.message();
  return result.ok() ? nullptr : message.c_str();
}

// Gives -1 if there is no such row.
extern "C" long long local_bytes(const char* row) {
  const auto found = bench::batched_rows().find(row);
  cudaFuncAttributes attributes{};
  if (found == bench::batched_rows().end() || cudaFuncGetAttributes(&attributes, found->second.kernel) != cudaSuccess)
    return -1;
  return static_cast<long long>(attributes.localSizeBytes);
}
// NOLINTEND(misc-definitions-in-headers)
