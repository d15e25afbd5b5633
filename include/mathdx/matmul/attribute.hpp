// The types of products, from outside their functions.
#pragma once

#include <mathdx/kernel/attribute.hpp>
#include <mathdx/matmul/descriptor.hpp>

namespace mathdx {

// The type of the product that a function's attribute declares. The function's definition must be in sight.
template <auto Kernel, int Index = 0>
using matmul_of = detail::operation_of<Kernel, descriptor, Index>;

// The type of a product, without an attribute.
template <descriptor D>
using matmul_type = detail::operation_type<D>;

}  // namespace mathdx
