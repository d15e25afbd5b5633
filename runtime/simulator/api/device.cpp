// The simulated devices, which are all alike, and their properties.
#include "api/device.hpp"

#include <algorithm>

#include "api/registry.hpp"

namespace sim {
namespace {

u64 attribute_of(const cudaDeviceProp& device, cudaDeviceAttr attribute) {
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
    case cudaDevAttrReserved127:  // the driver's attribute for tensor maps
    case cudaDevAttrClusterLaunch: return device.clusterLaunch;
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate: return nominal_kilohertz;
    case cudaDevAttrReserved122:  // the driver's attributes for stream memory operations
    case cudaDevAttrReserved123:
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
  static const architecture& chosen =
      architecture_at_most(process_options().arch != 0 ? process_options().arch : default_architecture());
  return chosen;
}

}  // namespace sim

using namespace sim;

cudaError_t cudaGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return answer(count, process_options().gpus);
}
cudaError_t cudaGetDevice(int* device) { return answer(device, current_gpu()); }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return api_call([&] {
    require_device(device);
    required(result) = device_properties<cudaDeviceProp>(device);
  });
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_call([&] {
    require_device(device);
    required(value) = attribute_of(device_properties<cudaDeviceProp>(device), attribute);
  });
}
cudaError_t cudaDriverGetVersion(int* version) {
  return locked_call([&] { required(version) = std::max(CUDART_VERSION, 13000); });
}
cudaError_t cudaRuntimeGetVersion(int* version) {
  return locked_call([&] { required(version) = caller.called->runtime_version; });
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache /*preference*/) { return no_effect(); }
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api_call([&] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = 0;
  });
}
extern "C" cudaError_t cudaProfilerStart() { return no_effect(); }
extern "C" cudaError_t cudaProfilerStop() { return no_effect(); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driver_call([&] {
    require_device(ordinal);
    required(device) = ordinal;
  });
}
CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  return driver_call([&] {
    require_device(device);
    require(room > 0);
    std::snprintf(&required(name), room, "%s", device_properties<cudaDeviceProp>(device).name);
  });
}
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return driver_call([&] {
    require_device(device);
    required(uuid) = device_properties<cudaDeviceProp>(device).uuid;
  });
}
CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return driver_call([&] {
    require_device(device);
    required(bytes) = device_memory_bytes;
  });
}
CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return driver_call([&] {
    require_device(device);
    required(major) = device_architecture().number / 10;
    required(minor) = device_architecture().number % 10;
  });
}
