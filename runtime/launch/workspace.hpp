// Device memory that lives from before one launch until after it, in stream order.
#pragma once

#include "device.hpp"

namespace mathdx::detail {

class workspace {
 public:
  workspace(const device_facts& device, cudaStream_t stream) : ordinal_(device.ordinal), stream_(stream) {}
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace();

  cudaStream_t stream() const { return stream_; }
  status take(std::size_t bytes, char*& memory);

  static constexpr std::size_t alignment = 256;
  // At most `capacity` bytes, from the caller's own aligned memory unless that is null.
  void confine(char* memory, std::size_t capacity) {
    own_ = memory;
    capacity_ = capacity;
  }
  // For a dry run, in which nothing may use what `take` gives.
  void count_only() { counts_only_ = true; }
  bool counts_only() const { return counts_only_; }
  std::size_t used() const { return used_; }

 private:
  char* own_ = nullptr;
  std::size_t capacity_ = SIZE_MAX, used_ = 0;
  bool counts_only_ = false;
  int ordinal_;
  cudaStream_t stream_;
  std::vector<void*> taken_;
};

}  // namespace mathdx::detail
