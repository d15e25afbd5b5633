// mathdx._native. The package's Python files are its only users.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <mathdx/core/architecture.hpp>

#include "call.hpp"
#include "describe.hpp"
#include "device.hpp"
#include "gemm.hpp"
#include "launch/failure.hpp"

namespace mathdx::python {
namespace {

using namespace nb::literals;
using detail::kernel_call;

// The specific target only where it has instructions that the library uses.
const char* target_for(int capability) {
  const architecture generic = detail::facts_of(10 * capability).sm;
  const detail::architecture_facts& specific = detail::facts_of(10 * capability + 1);
  const bool gains = specific.can.bits != detail::facts_of(static_cast<int>(generic)).can.bits;
  return gains ? specific.name : detail::name_of(generic);
}

std::string architecture_of(std::optional<int> given) {
  int device = given.value_or(0);
  int major = 0;
  int minor = 0;
  if ((!given && cudaGetDevice(&device) != cudaSuccess) ||
      cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) != cudaSuccess ||
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device) != cudaSuccess) {
    cudaGetLastError();
    return detail::name_of(detail::oldest_with<detail::capability::wgmma>);
  }
  return target_for(10 * major + minor);
}

void clear(nb::handle object) {
  array_set arrays;
  array cleared;
  arrays.run([&] { cleared = arrays.take(object, {"out"}, access::write); },
             [&](cudaStream_t stream) {
               return detail::from_cuda(cudaMemsetAsync(cleared.data, 0, cleared.span_bytes(), stream),
                                        "clear the output");
             });
}

nb::dict describe_launch(const kernel& self, const nb::args& positional, const nb::kwargs& keywords) {
  launch_description found;
  call(self, positional, keywords).run([&](const kernel_call& bound, const launch_config& config) {
    found = detail::describe_call(bound, config);
    return found.status;
  });
  nb::dict described;
  described["tile"] = nb::make_tuple(found.tile.m, found.tile.n, found.tile.k);
  described["schedule"] = found.schedule == cooperative ? "cooperative" : "ping_pong";
  described["cluster"] = nb::make_tuple(found.cluster.m, found.cluster.n);
  described["split_k"] = found.split_k;
  described["slices"] = found.slices;
  described["is_tuned"] = found.is_tuned;
  described["text"] = found.text;
  return described;
}

void bind_kernel(nb::module_& module) {
  nb::class_<code>(module, "Code");  // NOLINT(bugprone-unused-raii)
  module.def(
      "make_code", [](const nb::dict& image, const nb::bytes& binary) { return new code(image, binary); }, "image"_a,
      "fat_binary"_a, nb::rv_policy::reference);
  nb::class_<kernel>(module, "Kernel",
                     "A compiled kernel. Calling it launches it; launch_config's members are keywords.")
      .def(nb::init<code&, const nb::dict&>(), "code"_a, "described"_a)
      .def("__repr__", [](const kernel& self) { return "<mathdx kernel " + self.name + ">"; })
      .def("__call__",
           [](const kernel& self, const nb::args& positional, const nb::kwargs& keywords) {
             call(self, positional, keywords).run([](const kernel_call& bound, const launch_config& config) {
               return detail::launch_kernel(bound.kernel, config, bound.addresses, bound.arguments, bound.count);
             });
           })
      .def("_tune",
           [](const kernel& self, const nb::args& positional, const nb::kwargs& keywords) {
             call(self, positional, keywords).run([&](const kernel_call& bound, const launch_config& config) {
               return detail::tune_kernel(bound, config, self.exported->delay, {});
             });
           })
      .def("_workspace_bytes",
           [](const kernel& self, const nb::args& positional, const nb::kwargs& keywords) {
             std::size_t bytes = 0;
             call(self, positional, keywords).run([&](const kernel_call& bound, const launch_config& config) {
               bytes = detail::count_workspace_bytes(bound.kernel, config, bound.arguments, bound.count);
               return status{};
             });
             return bytes;
           })
      .def("_describe_launch", describe_launch);
}

void bind_tuning(nb::module_& module) {
  const auto path_of = [](const nb::bytes& path) { return std::string(path.c_str(), path.size()); };
  module.def("save_tuning", [=](const nb::bytes& path) { report(save_tuning(path_of(path))); }, "path"_a);
  module.def("load_tuning", [=](const nb::bytes& path) { report(load_tuning(path_of(path))); }, "path"_a);
  module.def("clear_tuning", [] { report(clear_tuning()); });
}

}  // namespace

NB_MODULE(_native, module) {
  // Code lasts as long as the process, and so does whatever a daemon thread or a graph holds.
  nb::set_leak_warnings(false);
  bind_kernel(module);
  bind_tuning(module);
  module.def("architecture", architecture_of, "device"_a.none());
  module.def("clear", clear, "array"_a, "Fills a new array with zeros, on its framework's stream.");
  module.attr("version") = MATHDX_VERSION;
  bind_descriptions(module);
  bind_gemm(module);
  bind_device(module);
}

}  // namespace mathdx::python
