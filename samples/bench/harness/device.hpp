// Checked calls of the CUDA runtime, and owned device memory.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>

namespace bench {

inline void require(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  require(cudaDeviceGetAttribute(&value, attribute, 0));
  return value;
}

class buffer {
 public:
  explicit buffer(std::size_t bytes) : bytes_(bytes) {
    void* memory = nullptr;
    require(cudaMalloc(&memory, bytes));
    memory_.reset(memory);
  }

  template <class T = void>
  T* get() const {
    return static_cast<T*>(memory_.get());
  }
  std::size_t bytes() const { return bytes_; }
  void set_bytes(int value) const { require(cudaMemset(get(), value, bytes_)); }

 private:
  struct release {
    void operator()(void* memory) const { cudaFree(memory); }
  };

  std::unique_ptr<void, release> memory_;
  std::size_t bytes_;
};

}  // namespace bench
