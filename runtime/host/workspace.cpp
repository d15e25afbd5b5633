#include "workspace.hpp"

#include <map>
#include <mutex>

#include "failure.hpp"

namespace mathdx::detail {
namespace {

// The device's default pool returns its memory at every synchronisation, and taking it again costs milliseconds.
constexpr std::uint64_t retained_bytes = std::uint64_t{512} << 20;

status make_pool(int ordinal, cudaMemPool_t& pool) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  std::uint64_t threshold = retained_bytes;
  // The first workspace may be taken while a graph is captured, which forbids making a pool.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  cudaError_t error = cudaMemPoolCreate(&pool, &properties);
  if (error == cudaSuccess) error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
  cudaThreadExchangeStreamCaptureMode(&mode);
  return from_cuda(error, "make a pool for workspaces");
}

// Pools belong to the device, and outlive its contexts.
status find_pool(int ordinal, cudaMemPool_t& pool) {
  static std::mutex mutex;
  static auto* const pools = new std::map<int, cudaMemPool_t>;
  const std::scoped_lock lock(mutex);
  cudaMemPool_t& known = (*pools)[ordinal];
  if (known == nullptr) MATHDX_TRY(make_pool(ordinal, known));
  pool = known;
  return {};
}

}  // namespace

workspace::~workspace() {
  for (void* memory : taken_) cudaFreeAsync(memory, stream_);
}

status workspace::take(std::size_t bytes, char*& memory) {
  const std::size_t offset = used_;
  used_ += (bytes + alignment - 1) / alignment * alignment;
  if (used_ > capacity_) return failure(status_code::out_of_memory, "the workspace has only ", capacity_, " bytes");
  if (counts_only_ || own_ != nullptr) {
    memory = counts_only_ ? reinterpret_cast<char*>(alignment) : own_ + offset;
    return {};
  }
  cudaMemPool_t pool = nullptr;
  MATHDX_TRY(find_pool(ordinal_, pool));
  void* taken = nullptr;
  const status result = from_cuda(cudaMallocFromPoolAsync(&taken, bytes, pool, stream_), "allocate a workspace");
  if (!result.ok()) return failure(result.code(), result.message(), " (", bytes, " bytes)");
  taken_.push_back(taken);
  memory = static_cast<char*>(taken);
  return {};
}

}  // namespace mathdx::detail
