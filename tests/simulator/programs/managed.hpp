// Memory and waiting for the simulator's test programs, which end at the first error.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

inline void finish() {
  cudaDeviceSynchronize();
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorName(error));
    std::exit(EXIT_FAILURE);
  }
}

// Zeroed, and never freed.
template <class T>
T* managed(std::size_t count) {
  T* start = nullptr;
  cudaMallocManaged(&start, count * sizeof(T));
  cudaMemset(start, 0, count * sizeof(T));
  finish();
  return start;
}
