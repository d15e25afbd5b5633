#pragma once

#include <nanobind/nanobind.h>

namespace mathdx::python {

// Adds what mathdx.gemm is built on.
void bind_gemm(nanobind::module_& module);

}  // namespace mathdx::python
