#pragma once

#include <nanobind/nanobind.h>

namespace mathdx::python {

// Adds what mathdx.device is built on.
void bind_device(nanobind::module_& module);

}  // namespace mathdx::python
