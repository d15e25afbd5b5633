// A mathdx.Pipeline as a kernel's device_pipeline.
#pragma once

#include <mathdx-python/exported.hpp>

#include "array_set.hpp"

namespace mathdx::python {

// Does what make_pipeline and the pipeline's own calls do. `place` is zeros.
detail::pipeline_state* write_pipeline(array_set& arrays, nb::handle object, const pipeline_type& type,
                                       const argument_name& name, void* place);

// Its C++ type, from which a template's arguments are deduced.
std::string cpp_type_of_pipeline(nb::handle object, const argument_name& name);

bool is_pipeline(nb::handle object);

}  // namespace mathdx::python
