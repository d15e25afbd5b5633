// The names of elements in Python, in C++ and in DLPack.
#pragma once

#include <nanobind/ndarray.h>

#include <optional>
#include <string>
#include <string_view>

#include <mathdx-python/element.hpp>

namespace mathdx::python {

// As NumPy and PyTorch name it, such as "bfloat16".
std::string dtype_name(element type);
std::string cpp_name(element type);

// Takes the language's names too, such as "bf16" and "e2m1x2".
std::optional<element> element_named(std::string_view name);
std::optional<element> element_of(nanobind::dlpack::dtype type);

}  // namespace mathdx::python
