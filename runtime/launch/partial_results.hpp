// The memory in which the parts of a split k meet.
#pragma once

#include "workspace.hpp"

namespace mathdx::detail {

// Takes nothing unless k is split.
status reserve_partial_results(const operation_plan& op, work_order& work, workspace& memory);

}  // namespace mathdx::detail
