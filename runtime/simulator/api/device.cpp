// The one simulated device and its properties.
#include <cstdio>

#include "api/registry.hpp"

namespace sim {
namespace {

u64 resets = 0;

cudaDeviceProp properties() {
  const architecture& arch = device_architecture();
  cudaDeviceProp result{};
  std::snprintf(result.name, sizeof result.name, "mathdx-sim sm_%u", arch.number);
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

u64 attribute_of(const cudaDeviceProp& device, cudaDeviceAttr attribute) {
  constexpr u64 nominal_kilohertz = 1'000'000;
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return device.major;
    case cudaDevAttrComputeCapabilityMinor: return device.minor;
    case cudaDevAttrMultiProcessorCount: return device.multiProcessorCount;
    case cudaDevAttrTotalConstantMemory: return device.totalConstMem;
    case cudaDevAttrMaxRegistersPerBlock: return device.regsPerBlock;
    case cudaDevAttrMaxRegistersPerMultiprocessor: return device.regsPerMultiprocessor;
    case cudaDevAttrMaxSharedMemoryPerBlock: return device.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return device.sharedMemPerBlockOptin;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return device.sharedMemPerMultiprocessor;
    case cudaDevAttrReservedSharedMemoryPerBlock: return device.reservedSharedMemPerBlock;
    case cudaDevAttrWarpSize: return device.warpSize;
    case cudaDevAttrMaxThreadsPerBlock: return device.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return device.maxThreadsDim[0];
    case cudaDevAttrMaxBlockDimY: return device.maxThreadsDim[1];
    case cudaDevAttrMaxBlockDimZ: return device.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return device.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return device.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return device.maxGridSize[2];
    case cudaDevAttrMaxPitch: return device.memPitch;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return device.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return device.maxBlocksPerMultiProcessor;
    case cudaDevAttrL2CacheSize: return device.l2CacheSize;
    case cudaDevAttrGlobalMemoryBusWidth: return device.memoryBusWidth;
    case cudaDevAttrTextureAlignment: return device.textureAlignment;
    case cudaDevAttrClusterLaunch: return device.clusterLaunch;
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate: return nominal_kilohertz;
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrMemoryPoolsSupported:
    case cudaDevAttrHostRegisterSupported: return 1;
    // The rest are features that the simulated device lacks.
    default: require(attribute > 0 && attribute < cudaDevAttrMax); return 0;
  }
}

}  // namespace

const architecture& device_architecture() {
  static const architecture& chosen = []() -> const architecture& {
    const u32 wanted = process_options().arch != 0 ? process_options().arch : newest_registered_architecture();
    return architecture_at_most(wanted != 0 ? wanted : 90);
  }();
  return chosen;
}

u64 context_id() { return 1 + resets; }

}  // namespace sim

using namespace sim;

cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return answer(count, 1);
}
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) {
  return api_call([&] { require_device(device); });
}
cudaError_t cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) { return cudaSetDevice(device); }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return api_call([&] {
    require_device(device);
    required(result) = properties();
  });
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_call([&] {
    require_device(device);
    required(value) = attribute_of(properties(), attribute);
  });
}
cudaError_t cudaDeviceReset() {
  return api_call([] {
    unload_binaries();
    release_program_allocations();
    ++resets;
  });
}
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) { return no_effect(); }
cudaError_t cudaDeviceSetLimit(cudaLimit /*limit*/, size_t /*value*/) { return no_effect(); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*preference*/) { return no_effect(); }
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api_call([&] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = 0;
  });
}
extern "C" cudaError_t cudaProfilerStart() { return no_effect(); }
extern "C" cudaError_t cudaProfilerStop() { return no_effect(); }
