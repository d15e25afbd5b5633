// The simulated devices.
#pragma once

#include <cstdio>

#include "api/call.hpp"
#include "machine/memory.hpp"

namespace sim {

// Fixed on first use: --arch, or else what suits the code that the program has registered.
const architecture& device_architecture();

constexpr int nominal_kilohertz = 1'000'000;

// For the cudaDeviceProp of either runtime.
template <class Properties>
Properties device_properties(int device) {
  const architecture& arch = device_architecture();
  Properties result{};
  std::snprintf(result.name, sizeof result.name, "mathdx-sim sm_%u", arch.number);
  result.uuid.bytes[0] = static_cast<char>(device);
  result.major = arch.number / 10;
  result.minor = arch.number % 10;
  result.multiProcessorCount = process_options().sms;
  result.totalGlobalMem = device_memory_bytes;
  result.totalConstMem = result.regsPerBlock = result.regsPerMultiprocessor = 65536;
  result.sharedMemPerBlock = 48 * 1024;
  result.sharedMemPerBlockOptin = arch.shared_per_block;
  result.sharedMemPerMultiprocessor = arch.shared_per_sm;
  result.reservedSharedMemPerBlock = arch.reserved_shared();
  result.warpSize = warp_size;
  result.maxThreadsPerBlock = result.maxThreadsDim[0] = result.maxThreadsDim[1] = 1024;
  result.maxThreadsDim[2] = 64;
  result.memPitch = result.maxGridSize[0] = INT32_MAX;
  result.maxGridSize[1] = result.maxGridSize[2] = UINT16_MAX;
  result.maxThreadsPerMultiProcessor = arch.threads_per_sm;
  result.maxBlocksPerMultiProcessor = arch.blocks_per_sm;
  result.l2CacheSize = 1 << 20;
  result.memoryBusWidth = 256;
  result.textureAlignment = 512;
  result.canMapHostMemory = result.unifiedAddressing = result.managedMemory = result.concurrentManagedAccess = 1;
  result.cooperativeLaunch = result.memoryPoolsSupported = result.hostRegisterSupported = 1;
  result.clusterLaunch = static_cast<int>(arch.number >= 90);
  return result;
}

}  // namespace sim
