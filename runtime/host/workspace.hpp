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

 private:
  int ordinal_;
  cudaStream_t stream_;
  std::vector<void*> taken_;
};

}  // namespace mathdx::detail
