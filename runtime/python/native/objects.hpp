// Python's own objects, where nanobind has no call for them.
#pragma once

#include <nanobind/nanobind.h>

#include <span>

namespace mathdx::python {

namespace nb = nanobind;

inline bool is_sequence(nb::handle value) { return PyTuple_Check(value.ptr()) || PyList_Check(value.ptr()); }

inline nb::tuple tuple_of(std::span<const long long> numbers) {
  nb::list all;
  for (const long long each : numbers) all.append(each);
  return nb::tuple(all);
}

// A message may quote a path, or a line of a file, which need not be UTF-8.
inline nb::str decoded(const char* text) { return nb::steal<nb::str>(PyUnicode_DecodeFSDefault(text)); }

}  // namespace mathdx::python
