// What the package asks about arguments before it chooses or writes a kernel for them.
#pragma once

#include <nanobind/nanobind.h>

namespace mathdx::python {

void bind_descriptions(nanobind::module_& module);

}  // namespace mathdx::python
