// Copies of NumPy's arrays on the device, for one call.
#pragma once

#include <memory>
#include <vector>

#include "array.hpp"

namespace mathdx::python {

// Arrays that overlap share a copy, so that they overlap in the same way on the device.
class host_copies {
 public:
  void add(const array& on_the_host, bool is_written);
  bool is_empty() const { return regions_.empty(); }

  void upload(cudaStream_t stream);
  char* on_device(const array& added) const;
  // Of the arrays that are written. The stream must have finished.
  void download(cudaStream_t stream) const;

 private:
  struct freeing {
    void operator()(char* memory) const;
  };
  struct region {
    const char *start, *end;
    std::unique_ptr<char, freeing> memory = nullptr;
    char* copy = nullptr;
  };

  std::vector<region> regions_;
  std::vector<array> written_;
};

}  // namespace mathdx::python
