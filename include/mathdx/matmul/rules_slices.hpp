// The rules for an f64 product from i8 slices.
#pragma once

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/matmul/plan.hpp>
#include <mathdx/matmul/rules_pipeline.hpp>

namespace mathdx::detail {

constexpr void check_slices(const descriptor& d, fault_list& faults) {
  if (!d.mantissa_bits.given()) return;
  const auto refuse = [&](const char* message, fault_argument first = {}, fault_argument second = {}) {
    if (faults.empty()) faults.add({"mantissa-bits", {d.mantissa_bits}, message, {first, second}});
  };
  check_range("mantissa-bits", d.mantissa_bits, least_mantissa_bits, most_mantissa_bits, faults);
  if (d.precision.a != f64 || d.precision.b != f64) {
    refuse("'mantissa_bits' is for f64 inputs, not %0 and %1; '.precision = f64' would pass, whatever types are stored",
           name_of(d.precision.a), name_of(d.precision.b));
  }
  if (is_complex(d)) refuse("'mantissa_bits' is for real products; '.data_type = data_type::real' would pass");
  if (faults.empty() && !d.with_pipeline.value && make_plan(d, sm_80).threads < warp_threads) {
    refuse("'mantissa_bits' needs tensor cores, and those a whole warp; %0 would pass",
           d.execution.value == per_thread ? "'.execution = per_warp'" : "32 threads for each product");
  }
  if (b_operands_of(d) > 1)
    refuse("'mantissa_bits' serves one B; '.b_operands = 1' would pass, with a pipeline for each");
  if (d.batch_invariant.value) {
    refuse(
        "with 'mantissa_bits' all rows decide together whether slices serve, so a row's bits depend on the others; "
        "'.batch_invariant = false' would pass");
  }
  if (d.triangle.value != matrix_part::whole)
    refuse("'mantissa_bits' multiplies whole matrices; '.triangle = matrix_part::whole' would pass");
}

}  // namespace mathdx::detail
