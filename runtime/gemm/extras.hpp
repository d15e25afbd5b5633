// The checks on mathdx_gemm_extras that need no device.
#pragma once

#include "problem.hpp"

namespace mathdx::detail::gemm {

// All that a call is given.
struct call : mathdx_gemm_arguments {
  mathdx_gemm_extras extras{};
};

struct named_input {
  const char* name;
  raw_matrix memory;
};

// Refuses what the operation lacks or has no use for, and returns what the product will read.
std::vector<named_input> check_extras(const problem& task, const mathdx_gemm_extras& extras, bool reads_inputs);

}  // namespace mathdx::detail::gemm
