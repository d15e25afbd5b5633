#include "errors.hpp"

namespace mathdx::python {
namespace {

nb::object from_errors(const char* name) { return nb::module_::import_("mathdx._errors").attr(name); }

[[noreturn]] void raise(nb::handle type, const std::string& message) {
  PyErr_SetObject(type.ptr(), decoded(message.c_str()).ptr());
  nb::raise_python_error();
}

}  // namespace

std::string argument_name::text() const {
  const std::string start = parent != nullptr ? parent->text() : "";
  return start + (start.empty() || own.starts_with('[') ? "" : ".") + std::string(own);
}

void raise_about(PyObject* type, const argument_name& name, const std::string& fault) {
  raise(type, "argument '" + name.text() + "' " + fault);
}

std::string type_name_of(nb::handle object) { return nb::inst_name(object).c_str(); }

void warn_of_speed(const std::string& message) { from_errors("warn_of_speed")(decoded(message.c_str())); }

void report(const status& result) {
  switch (result.code()) {
    case status_code::ok:
      if (!result.message().empty()) warn_of_speed(result.message());
      return;
    case status_code::invalid_argument:
    case status_code::invalid_launch: raise(PyExc_ValueError, result.message());
    case status_code::out_of_memory: raise(PyExc_MemoryError, result.message());
    case status_code::bad_file: raise(PyExc_OSError, result.message());
    default: raise(from_errors("LaunchError"), result.message());
  }
}

}  // namespace mathdx::python
