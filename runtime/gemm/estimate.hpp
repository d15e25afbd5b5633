// An algorithm's schedule, and its estimated time with the passes before and after its kernel.
#pragma once

#include "../schedule/schedule.hpp"
#include "method.hpp"

namespace mathdx::detail::gemm {

schedule schedule_of(const algorithm& chosen);
double estimate_seconds(const algorithm& chosen);

}  // namespace mathdx::detail::gemm
