// What is known about the current device and about a kernel on it. Both are found once for each CUDA context.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <span>
#include <vector>

#include <mathdx/abi/kernel_flags.hpp>
#include <mathdx/launch/runtime.hpp>

#include "../schedule/schedule.hpp"

namespace mathdx::detail {

struct device_facts {
  int ordinal = 0;
  int capability = 0;  // 90 for 9.0
  int multiprocessors = 0;
  int shared_limit = 0;
  int cache_bytes = 0;
  double memory_rate = 0;  // the peak, in bytes a microsecond
  decltype(&cuTensorMapEncodeTiled) encode_tensor_map = nullptr;
  decltype(&cuTensorMapEncodeIm2col) encode_patch_map = nullptr;
  decltype(&cuPointerGetAttributes) describe_pointer = nullptr;
};

struct kernel_facts {
  const void* function = nullptr;
  device_facts device;
  architecture sm = sm_70;  // of the code that the device runs
  cudaFuncAttributes attributes{};
  const kernel_placement* placement = nullptr;
  std::span<const operation_plan> operations;
  std::span<const operation_plan> forms;   // of its only operation, if that has no tile
  std::vector<int> pipelined;              // indices of operations
  unsigned flags = 0, views_of_tiles = 0;  // the words of its probes

  const block_plan& block() const { return placement->block; }
  bool has(kernel_flag flag) const { return (flags & flag) != 0; }
  // A kernel's nth pipeline goes with its nth pipelined operation, or with the last if it has fewer.
  const operation_plan& operation_of(int nth) const {
    return operations[pipelined[lesser<std::size_t>(nth, pipelined.size() - 1)]];
  }
  // What a launch may choose among for that pipeline.
  std::span<const operation_plan> forms_of(int nth) const {
    return forms.empty() ? std::span(&operation_of(nth), 1) : forms;
  }
};

// Unlike a device's number, the id changes with cudaDeviceReset, which also resets kernels' attributes.
status find_context(unsigned long long& id);

// The facts stay valid until the process ends, or the shared library that asked is unloaded.
status find_kernel(const kernel_description& kernel, const kernel_facts*& facts);

// How many blocks the device runs at once, in clusters of `cluster`; zero if none fits.
status count_resident_blocks(const kernel_facts& kernel, int threads, number shared_bytes, int cluster, int& blocks);

// For a launch of at most `most_blocks` with so much dynamic shared memory, in clusters of the sizes that are bits of
// `clusters`.
status find_gpu_share(const kernel_facts& kernel, number shared_bytes, int most_blocks, unsigned clusters,
                      gpu_share& share);

}  // namespace mathdx::detail
