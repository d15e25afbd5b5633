// A model of a pipelined kernel's time, which ranks kernels and their schedules without running them.
#pragma once

#include "estimate_constants.hpp"
#include "schedule.hpp"

namespace mathdx::detail {

// `work` must have a worker.
double estimate_microseconds(const operation_plan& op, const problem_size& size, const schedule& work,
                             const gpu_share& gpu, const estimate_constants& constants = fitted_constants);

// The steps that a block could multiply while it writes its part of a split k.
double steps_to_hand_over(const operation_plan& op);

}  // namespace mathdx::detail
