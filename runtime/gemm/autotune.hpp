// Ranks a plan's algorithms by running them.
#pragma once

#include "ranking.hpp"

namespace mathdx::detail::gemm {

// Also remembers the fastest.
ranking autotuned(ranking ranked, const mathdx_gemm_arguments& arguments, mathdx_gemm_progress progress, void* context);

}  // namespace mathdx::detail::gemm
