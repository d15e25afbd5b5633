// An object of libmathdx-gemm, and the library's failures as Python's exceptions.
#pragma once

#include <optional>

#include <mathdx/gemm.hpp>

#include "errors.hpp"

namespace mathdx::python {

// Plans and algorithms belong to a device, which must be current when they are used.
struct library_object {
  gemm_object held;
  std::optional<int> device;
};

// With the calling thread's message, so it must follow the library's call at once.
status status_of(mathdx_gemm_status code);

void bind_gemm_objects(nb::module_& module);

}  // namespace mathdx::python
