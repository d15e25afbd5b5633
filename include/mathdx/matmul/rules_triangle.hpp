// The rules for a product with one triangle of C.
#pragma once

#include <mathdx/matmul/rules_pipeline.hpp>

namespace mathdx::detail {

constexpr void check_triangle(const descriptor& d, fault_list& faults) {
  if (d.triangle.value > upper)
    faults.add({"value", {d.triangle}, "this value of 'triangle' is none of its enumerators"});
}

}  // namespace mathdx::detail
