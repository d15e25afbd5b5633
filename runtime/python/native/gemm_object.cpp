#include "gemm_object.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "launch/failure.hpp"

namespace mathdx::python {
namespace {

status_code code_of(mathdx_gemm_status code) {
  switch (code) {
    case MATHDX_GEMM_OK: return status_code::ok;
    case MATHDX_GEMM_INVALID_ARGUMENT:
    case MATHDX_GEMM_NOT_SUPPORTED:
    case MATHDX_GEMM_WORKSPACE_TOO_SMALL: return status_code::invalid_argument;
    case MATHDX_GEMM_NO_DEVICE: return status_code::no_device;
    case MATHDX_GEMM_OUT_OF_MEMORY: return status_code::out_of_memory;
    case MATHDX_GEMM_BAD_FILE: return status_code::bad_file;
    case MATHDX_GEMM_CANCELLED: return status_code::cancelled;
    default: return status_code::cuda_error;
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const gemm_error& error) {
    try {
      if (error.status() != MATHDX_GEMM_NOT_SUPPORTED) report({code_of(error.status()), error.what()});
      PyErr_SetString(nb::object(nb::module_::import_("mathdx.gemm").attr("NotSupportedError")).ptr(), error.what());
    } catch (nb::python_error& raised) {
      raised.restore();
    }
  }
}

class device_scope {
 public:
  explicit device_scope(std::optional<int> device) {
    if (!device) return;
    int current = 0;
    report(detail::from_cuda(cudaGetDevice(&current), "find the device"));
    if (current == *device) return;
    report(detail::from_cuda(cudaSetDevice(*device), "use the plan's device"));
    earlier_ = current;
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope() {
    if (earlier_) cudaSetDevice(*earlier_);
  }

 private:
  std::optional<int> earlier_;
};

class created : public gemm_object {
 public:
  template <class Create, class... Arguments>
  explicit created(Create* create, Arguments... arguments) : gemm_object(create, arguments...) {}
};

library_object make_plan(const library_object& operation, const library_object& a, const library_object& b,
                         const library_object& c, const library_object& d, const library_object& preference,
                         int device) {
  const device_scope scope(device);
  const nb::gil_scoped_release others_may_run;
  return {created(mathdx_gemm_create_plan, operation.held.handle(), a.held.handle(), b.held.handle(), c.held.handle(),
                  d.held.handle(), preference.held.handle()),
          device};
}

template <class Value>
auto getter(Value (gemm_object::*get)(const char*) const) {
  return [get](const library_object& self, const char* name) {
    const device_scope scope(self.device);
    return (self.held.*get)(name);
  };
}

template <class Value>
auto setter(void (gemm_object::*set)(const char*, Value)) {
  return [set](library_object& self, const char* name, Value value) {
    const device_scope scope(self.device);
    (self.held.*set)(name, value);
  };
}

std::vector<std::tuple<std::string, int, bool>> list_attributes(const library_object& self) {
  const device_scope scope(self.device);
  std::vector<std::tuple<std::string, int, bool>> all;
  for (const gemm_attribute& each : self.held.attributes()) all.emplace_back(each.name, each.type, each.writable != 0);
  return all;
}

}  // namespace

status status_of(mathdx_gemm_status code) { return {code_of(code), mathdx_gemm_message()}; }

void bind_gemm_objects(nb::module_& module) {
  nb::register_exception_translator(translate);
  nb::class_<library_object>(module, "GemmObject")
      .def_static("operation", [] { return library_object{gemm_operation(), {}}; })
      .def_static("preference", [] { return library_object{gemm_preference(), {}}; })
      .def_static("layout", [] { return library_object{gemm_layout(MATHDX_GEMM_DEFAULT, 0, 0), {}}; })
      .def_static("plan", make_plan)
      .def("algorithm",
           [](const library_object& plan, std::int64_t rank) {
             return library_object{gemm_algorithm(plan.held.handle(), rank), plan.device};
           })
      .def("attributes", list_attributes, "The name and type of each, and whether it can be set.")
      .def("integer", getter(&gemm_object::integer))
      .def("integers", getter(&gemm_object::integers))
      .def("real", getter(&gemm_object::real))
      .def("text", getter(&gemm_object::text))
      .def("set_integer", setter<std::int64_t>(&gemm_object::set))
      .def("set_integers", setter<const std::vector<std::int64_t>&>(&gemm_object::set))
      .def("set_real", setter<double>(&gemm_object::set_real))
      .def("set_text", setter<const std::string&>(&gemm_object::set));
}

}  // namespace mathdx::python
