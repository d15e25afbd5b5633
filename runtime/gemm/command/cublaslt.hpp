// cuBLASLt, loaded at run time where it is installed.
#pragma once

#include "operands.hpp"

namespace command {

// Runs its first choice for the same problem. Throws, with the reason, if there is none.
gemm::stopwatch::contestant cublaslt_contestant(const request& asked, const mathdx::gemm_plan& plan,
                                                const operands& on);

}  // namespace command
