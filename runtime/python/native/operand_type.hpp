// The type of a matrix or a view: its spelling in C++, and whether a kernel takes it.
#pragma once

#include <mathdx-python/exported.hpp>

#include "errors.hpp"

namespace mathdx::python {

std::string cpp_type(const operand_type& type);

void check_type(const operand_type& given, const operand_type& taken, const argument_name& name);

}  // namespace mathdx::python
