// Prepares a pipeline for a kernel that Numba launches.
#include "device.hpp"

#include "call.hpp"

namespace mathdx::python {
namespace {

using namespace nb::literals;

// `like` has the same product as that kernel, and takes only the pipeline.
nb::tuple prepare_pipeline(const kernel& like, const nb::args& positional, const nb::kwargs& keywords) {
  detail::pipeline_state prepared{};
  call(like, positional, keywords).run([&](const detail::kernel_call& bound, const launch_config& config) -> status {
    if (bound.count != 1 || bound.arguments[0].pipeline == nullptr || bound.arguments[0].pipeline->reads_views)
      return {status_code::invalid_argument, "the kernel must take one pipeline of plain matrices"};
    prepared = *bound.arguments[0].pipeline;
    detail::launch_shape shape;
    return detail::prepare_pipeline(bound.kernel, config, prepared, shape);
  });
  return nb::make_tuple(nb::bytes(&prepared, sizeof(prepared)), prepared.direct_inputs);
}

}  // namespace

void bind_device(nb::module_& module) {
  module.def("prepare_pipeline", prepare_pipeline, "like"_a, "args"_a, "kwargs"_a,
             "Gives the bytes of the pipeline's state, and whether its inputs stream.");
}

}  // namespace mathdx::python
