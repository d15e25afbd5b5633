// A request as a problem for cuBLASLt.
#pragma once

#include "operands.hpp"

namespace command {

// Runs its first choice for the same problem. Throws, with the reason, if there is none.
stopwatch::contestant cublaslt_contestant(const request& asked, const mathdx::gemm_plan& plan, const operands& on);

}  // namespace command
