// Python's exceptions and warnings, for an argument and for a status.
#pragma once

#include <nanobind/nanobind.h>

#include <sstream>
#include <string>
#include <string_view>

#include <mathdx/launch/status.hpp>

#include "objects.hpp"

namespace mathdx::python {

// Such as p.b.scales. It is only spelt out for a message, and must not outlive its parent.
struct argument_name {
  std::string_view own;
  const argument_name* parent = nullptr;

  argument_name operator/(std::string_view part) const { return {part, this}; }
  std::string text() const;
};

[[noreturn]] void raise_about(PyObject* type, const argument_name& name, const std::string& fault);

// The parts go on from "argument 'NAME' ". `type` is PyExc_TypeError or PyExc_ValueError.
template <class... Parts>
[[noreturn, gnu::cold]] void refuse(PyObject* type, const argument_name& name, const Parts&... parts) {
  std::ostringstream fault;
  fault.imbue(std::locale::classic());
  (fault << ... << parts);
  raise_about(type, name, fault.str());
}

std::string type_name_of(nb::handle object);

// A mathdx.PerformanceWarning, at the first line outside the package.
void warn_of_speed(const std::string& message);

// Raises a failure's exception, and warns of a success's message.
void report(const status& result);

}  // namespace mathdx::python
