// Runs one of a program's kernels with its fault, or all of them without.
#pragma once

#include <initializer_list>
#include <string_view>

#include "managed.hpp"

// An allocation of this many ints is every kernel's argument.
constexpr int data_size = 1024;

// Ends a kernel whose result is wrong.
__device__ inline void expect(bool right) {
  if (!right) asm volatile("{ mathdx_wrong_result: trap; }");
}

struct fault_case {
  std::string_view name;
  void (*kernel)(bool faulty, int* data);
  unsigned threads = 64;
  unsigned blocks = 1;
  unsigned cluster = 0;
  int* (*memory)() = [] { return managed<int>(data_size); };
};
#define FAULT(kernel, ...) \
  fault_case { #kernel, kernel, __VA_ARGS__ }

inline int run_cases(const char* faulty, std::initializer_list<fault_case> cases) {
  for (const fault_case& each : cases) {
    if (faulty != nullptr && faulty != each.name) continue;
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {each.cluster, 1, 1};
    const cudaLaunchConfig_t config{each.blocks, each.threads, 0, nullptr, &cluster, each.cluster != 0 ? 1U : 0U};
    cudaLaunchKernelEx(&config, each.kernel, faulty != nullptr, each.memory());
    finish();
  }
  return EXIT_SUCCESS;
}
