// Python's numbers as a kernel's.
#pragma once

#include "element.hpp"
#include "errors.hpp"

namespace mathdx::python {

long long integer_of(nb::handle object, const argument_name& name);

// Refuses a number of another kind, and an integer that does not fit.
void write_number(nb::handle object, element type, const argument_name& name, void* place);

}  // namespace mathdx::python
