// The rules for an f64 product from i8 slices.
#pragma once

#include <mathdx/matmul/rules_pipeline.hpp>

namespace mathdx::detail {

constexpr void check_slices(const descriptor& d, fault_list& faults) {
  check_range("mantissa-bits", d.mantissa_bits, 8, 53, faults);
}

}  // namespace mathdx::detail
