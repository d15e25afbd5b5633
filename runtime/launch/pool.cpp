#include "pool.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "driver.hpp"

namespace mathdx::detail {
namespace {

// The device's default pool returns its memory at every synchronisation, and taking it again costs milliseconds.
constexpr std::uint64_t retained_bytes = std::uint64_t{512} << 20;

// Guards the pools, and outlasts them.
constinit std::mutex pool_mutex;
constinit bool pools_ended = false;
class pool_set;
constinit pool_set* live_pools = nullptr;

// Pools belong to the device, and outlive its contexts.
class pool_set {
 public:
  pool_set() { live_pools = this; }
  pool_set(const pool_set&) = delete;
  pool_set& operator=(const pool_set&) = delete;

  // Through the driver, because the runtime would first make a context for a thread that has none.
  ~pool_set() {
    const std::scoped_lock lock(pool_mutex);
    pools_ended = true;
    live_pools = nullptr;
    for (const auto& [key, pool] : pools_) {
      // A capture, on any thread, would forbid it.
      CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
      exchange_mode_(&mode);
      destroy_(pool);
      exchange_mode_(&mode);
    }
  }

  status find(int ordinal, pool_use use, cudaMemPool_t& pool) {
    if (!pools_.contains({ordinal, use})) MATHDX_TRY(make(ordinal, use));
    pool = pools_[{ordinal, use}];
    return {};
  }

  void retain(int ordinal, std::size_t bytes) {
    constexpr std::size_t share = 16;
    const auto found = pools_.find({ordinal, pool_use::launches});
    std::size_t& asked = retained_[ordinal];
    if (found == pools_.end() || bytes <= asked) return;
    asked = bytes;
    std::size_t unused = 0;
    std::size_t total = 0;
    if (!from_cuda(cudaMemGetInfo(&unused, &total), "measure the device").ok()) return;
    std::uint64_t threshold = retained_bytes + std::min(bytes, total / share);
    std::ignore = from_cuda(cudaMemPoolSetAttribute(found->second, cudaMemPoolAttrReleaseThreshold, &threshold),
                            "keep a workspace");
  }

  void trim(int ordinal, pool_use use) {
    if (const auto found = pools_.find({ordinal, use}); found != pools_.end()) trim_(found->second, 0);
  }

 private:
  status make(int ordinal, pool_use use) {
    int has_pools = 0;
    MATHDX_TRY(
        from_cuda(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, ordinal), "describe the device"));
    if (has_pools == 0) return failure(status_code::out_of_memory, "the device has no memory pools");
    MATHDX_TRY(find_in_driver("cuMemPoolDestroy", destroy_));
    MATHDX_TRY(find_in_driver("cuMemPoolTrimTo", trim_));
    MATHDX_TRY(find_in_driver("cuThreadExchangeStreamCaptureMode", exchange_mode_));
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal;
    cudaMemPool_t pool = nullptr;
    MATHDX_TRY(from_cuda(cudaMemPoolCreate(&pool, &properties), "make a pool for workspaces"));
    pools_[{ordinal, use}] = pool;
    std::uint64_t threshold = use == pool_use::launches ? retained_bytes : 0;
    return from_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold),
                     "make a pool for workspaces");
  }

  std::map<std::pair<int, pool_use>, cudaMemPool_t> pools_;
  std::map<int, std::size_t> retained_;
  decltype(&cuMemPoolDestroy) destroy_ = nullptr;
  decltype(&cuMemPoolTrimTo) trim_ = nullptr;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_mode_ = nullptr;
};

// Leaves the pool null for a launch from a destructor that runs after the pools'.
status find_pool(int ordinal, pool_use use, cudaMemPool_t& pool) {
  const std::scoped_lock lock(pool_mutex);
  if (pools_ended) return {};
  // Made after CUDA has started, so it ends before a CUDA runtime that is linked beside it does.
  static pool_set pools;
  return pools.find(ordinal, use, pool);
}

}  // namespace

status allocate_from_pool(int ordinal, pool_use use, std::size_t bytes, cudaStream_t stream, void*& memory) {
  cudaMemPool_t pool = nullptr;
  MATHDX_TRY(find_pool(ordinal, use, pool));
  const status result = from_cuda(
      pool != nullptr ? cudaMallocFromPoolAsync(&memory, bytes, pool, stream) : cudaMallocAsync(&memory, bytes, stream),
      "allocate a workspace");
  return result.ok() ? result : failure(result.code(), result.message(), " (", bytes, " bytes)");
}

void retain_in_pool(int ordinal, std::size_t bytes) {
  const std::scoped_lock lock(pool_mutex);
  if (live_pools != nullptr) live_pools->retain(ordinal, bytes);
}

void trim_pool_of_blocks(int ordinal) {
  const std::scoped_lock lock(pool_mutex);
  if (live_pools != nullptr) live_pools->trim(ordinal, pool_use::blocks);
}

}  // namespace mathdx::detail
