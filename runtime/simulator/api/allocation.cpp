// Device, managed, pinned and stream-ordered memory.
#include "api/stream.hpp"
#include "machine/memory.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
struct CUmemPoolHandle_st {
  sim::u64 release_threshold = 0;
  std::map<sim::u64, sim::u64> sizes;  // by address, of what may still be allocated
};

using namespace sim;

namespace {

auto& pools() { return everlasting<handles<CUmemPoolHandle_st>>(); }

cudaMemPool_t default_pool() {
  static CUmemPoolHandle_st* const pool = pools().add({});
  return pool;
}

void* take(size_t bytes, allocation::kind_type kind) {
  if (bytes == 0) return nullptr;
  const allocation* made = allocate(bytes, kind);
  require(made != nullptr, cudaErrorMemoryAllocation);
  return reinterpret_cast<void*>(made->address);
}

const allocation* starting_at(const void* start) {
  const allocation* found = find_allocation(reinterpret_cast<u64>(start), 1);
  return found != nullptr && found->address == reinterpret_cast<u64>(start) ? found : nullptr;
}

void give_back(void* start, allocation::kind_type kind, allocation::kind_type other_kind) {
  if (start == nullptr) return;
  const allocation* found = starting_at(start);
  require(found != nullptr && (found->kind == kind || found->kind == other_kind));
  for (const auto& [handle, pool] : pools()) pool->sizes.erase(found->address);
  release(*found);
}

cudaError_t allocate_now(void** result, size_t bytes, allocation::kind_type kind) {
  return api_call([&] {
    require_no_strict_capture();
    required(result) = take(bytes, kind);
  });
}

// A graph's memory keeps its address between launches, but not its contents.
work spoil(void* start) {
  return [start] {
    if (const allocation* found = starting_at(start)) forget_contents(*found);
  };
}

}  // namespace

cudaError_t cudaMalloc(void** result, size_t bytes) { return allocate_now(result, bytes, allocation::device); }
cudaError_t cudaMallocManaged(void** result, size_t bytes, unsigned /*flags*/) {
  return allocate_now(result, bytes, allocation::managed);
}
cudaError_t cudaMallocHost(void** result, size_t bytes) { return allocate_now(result, bytes, allocation::pinned); }
cudaError_t cudaHostAlloc(void** result, size_t bytes, unsigned /*flags*/) { return cudaMallocHost(result, bytes); }
cudaError_t cudaMallocPitch(void** result, size_t* pitch, size_t width, size_t height) {
  const cudaError_t error = answer(pitch, align_up(width, 512));
  return error != cudaSuccess ? error : cudaMalloc(result, *pitch * height);
}
cudaError_t cudaFree(void* start) {
  return api_call([&] {
    require_no_strict_capture();
    give_back(start, allocation::device, allocation::managed);
  });
}
cudaError_t cudaFreeHost(void* start) {
  return api_call([&] { give_back(start, allocation::pinned, allocation::pinned); });
}

cudaError_t cudaHostRegister(void* start, size_t bytes, unsigned /*flags*/) {
  return api_call([&] {
    require(start != nullptr && bytes != 0 && !is_device_address(reinterpret_cast<u64>(start)));
    require(find_allocation(reinterpret_cast<u64>(start), 1) == nullptr, cudaErrorHostMemoryAlreadyRegistered);
    register_host_range(start, bytes);
  });
}
cudaError_t cudaHostUnregister(void* start) {
  return api_call([&] {
    require(starting_at(start) != nullptr, cudaErrorHostMemoryNotRegistered);
    give_back(start, allocation::registered, allocation::registered);
  });
}
cudaError_t cudaHostGetDevicePointer(void** result, void* host, unsigned /*flags*/) {
  return api_call([&] {
    require(find_allocation(reinterpret_cast<u64>(host), 1) != nullptr);
    required(result) = host;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api_call([&] {
    required(attributes) = {};
    const allocation* found = find_allocation(reinterpret_cast<u64>(pointer), 1);
    void* same = const_cast<void*>(pointer);
    attributes->device = found != nullptr ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = found != nullptr ? same : nullptr;
    if (found != nullptr && is_device_address(found->address)) {
      attributes->type = cudaMemoryTypeDevice;
      return;
    }
    attributes->hostPointer = same;
    if (found != nullptr)
      attributes->type = found->kind == allocation::managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost;
  });
}
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api_call([&] {
    if (free != nullptr) *free = device_memory_bytes - allocated_bytes();
    if (total != nullptr) *total = device_memory_bytes;
  });
}
cudaError_t cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned, cudaStream_t) { return no_effect(); }
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, cudaMemLocation) { return no_effect(); }

cudaError_t cudaMallocFromPoolAsync(void** result, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return api_call([&] {
    auto& sizes = pools().at(pool).sizes;
    const bool captured = is_capturing(stream);
    required(result) = take(bytes, allocation::device);
    if (captured) {
      submit(stream, cudaGraphNodeTypeMemAlloc, spoil(*result));
    } else {
      sizes[reinterpret_cast<u64>(*result)] = bytes;
    }
  });
}
cudaError_t cudaMallocAsync(void** result, size_t bytes, cudaStream_t stream) {
  cudaMemPool_t pool = nullptr;
  const cudaError_t error = cudaDeviceGetDefaultMemPool(&pool, 0);
  return error != cudaSuccess ? error : cudaMallocFromPoolAsync(result, bytes, pool, stream);
}
cudaError_t cudaFreeAsync(void* start, cudaStream_t stream) {
  return api_call([&] {
    if (!is_capturing(stream)) return give_back(start, allocation::device, allocation::device);
    require(starting_at(start) != nullptr);
    // Freed with the last copy of the graph.
    const std::shared_ptr<void> owner(start, [](void* owned) {
      if (const allocation* found = starting_at(owned)) release(*found);
    });
    submit(stream, cudaGraphNodeTypeMemFree, [owner] { spoil(owner.get())(); });
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api_call([&] {
    require_device(device);
    required(pool) = default_pool();
  });
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) { return cudaDeviceGetDefaultMemPool(pool, device); }
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return api_call([&] {
    require(required(properties).allocType == cudaMemAllocationTypePinned);
    require(properties->location.type == cudaMemLocationTypeDevice && properties->location.id == 0);
    required(pool) = pools().add({});
  });
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return api_call([&] {
    require(pool != default_pool());
    pools().remove(pool);
  });
}
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*kept*/) {
  return api_call([&] { pools().at(pool); });
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api_call([&] {
    u64& threshold = pools().at(pool).release_threshold;
    if (attribute == cudaMemPoolAttrReleaseThreshold) threshold = required(static_cast<u64*>(value));
  });
}
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api_call([&] {
    u64& result = required(static_cast<u64*>(value));
    if (attribute == cudaMemPoolAttrReleaseThreshold) {
      result = pools().at(pool).release_threshold;
    } else if (attribute == cudaMemPoolAttrUsedMemCurrent || attribute == cudaMemPoolAttrReservedMemCurrent) {
      result = 0;
      for (const auto& [address, bytes] : pools().at(pool).sizes) result += bytes;
    } else {
      throw refusal{format("attribute %d of a memory pool is not simulated", attribute)};
    }
  });
}
