// An array of any framework, as a call sees it.
#pragma once

#include <driver_types.h>

#include <array>
#include <optional>

#include "element.hpp"
#include "errors.hpp"

namespace mathdx::python {

inline constexpr int max_dimensions = 8;
inline constexpr int on_host = -1;

struct array {
  char* data = nullptr;
  element type;
  int dimensions = 0;
  std::array<long long, max_dimensions> shape{}, strides{};  // in elements; the stride of an extent of one is arbitrary
  int device = on_host;                                      // only NumPy's arrays are there
  bool is_read_only = false;

  long long size() const;
  bool is_contiguous() const;
  // From `data` to the end of the last element.
  long long span_bytes() const;
  std::string shape_text() const;
  std::string strides_text() const;
};

struct imported_array {
  array described;
  // On which its framework works now. One that does not say has made the stream that was given wait for the array.
  std::optional<cudaStream_t> stream;
  nb::object capsule;  // which may be all that keeps the memory
};

bool is_array(nb::handle object);

// So that autograd notices if it has saved the array for a gradient.
void note_write(nb::handle object);

// Refuses what is no array, is neither NumPy's nor on a GPU, has a negative stride, or would lose its gradient.
imported_array import_array(nb::handle object, const argument_name& name, cudaStream_t waiting);

}  // namespace mathdx::python
