// What `tune` and the library's autotuning need to run a kernel apart from the program's own work.
#pragma once

#include "../failure.hpp"
#include "../timing.hpp"
#include "../workspace.hpp"

namespace mathdx::detail {

inline status wait_for_inputs(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const cudaError_t error = cudaStreamIsCapturing(stream, &capture);
  if (error == cudaErrorStreamCaptureImplicit) {
    cudaGetLastError();
    return bad_argument(
        "a blocking stream is being captured, which waiting for the legacy stream would break; pass another stream");
  }
  MATHDX_TRY(from_cuda(error, "query the stream"));
  if (capture != cudaStreamCaptureStatusNone)
    return bad_argument("the stream is being captured, but autotuning has to synchronise");
  return from_cuda(cudaStreamSynchronize(stream), "wait for the inputs");
}

// Memory in stream order where the device has pools, because cudaFree waits for every thread's work.
class private_pool {
 public:
  private_pool(int ordinal, cudaStream_t stream, stopwatch::error_check require) : stream_(stream), require_(require) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal;
    if (!from_cuda(cudaMemPoolCreate(&pool_, &properties), "make a pool for autotuning").ok()) pool_ = nullptr;
  }
  private_pool(const private_pool&) = delete;
  private_pool& operator=(const private_pool&) = delete;
  ~private_pool() {
    if (pool_ == nullptr) {
      for (void* memory : taken_) cudaFree(memory);
      return;
    }
    for (void* memory : taken_) cudaFreeAsync(memory, stream_);
    cudaStreamSynchronize(stream_);
    cudaMemPoolDestroy(pool_);
  }

  void* take(std::size_t bytes) {
    void* memory = nullptr;
    bytes = greater<std::size_t>(bytes, 1);
    require_(pool_ != nullptr ? cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_) : cudaMalloc(&memory, bytes),
             ("allocate " + std::to_string(bytes) + " bytes").c_str());
    return taken_.emplace_back(memory);
  }

  // Aligned as the original is.
  void* take_like(const void* original, std::size_t bytes) {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(original) % workspace::alignment;
    return static_cast<char*>(take(offset + bytes)) + offset;
  }

  void* copy_of(const void* original, std::size_t bytes) {
    void* const copy = take_like(original, bytes);
    require_(cudaMemcpyAsync(copy, original, bytes, cudaMemcpyDefault, stream_), "copy an input");
    return copy;
  }

 private:
  cudaStream_t stream_;
  stopwatch::error_check require_;
  cudaMemPool_t pool_ = nullptr;
  std::vector<void*> taken_;
};

}  // namespace mathdx::detail
