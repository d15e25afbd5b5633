// Follows a kernel's pipelines and views through references, copies, captures and helpers.
#pragma once

#include "model/call_graph.hpp"

namespace mathdx::plugin {

// `reached` ends with the kernel.

// Whether one run may pass the same parameter to for_each_tile twice.
bool may_repeat_pipeline(const routine_list& reached);

// Bit i says that the ith matrix_view parameter goes to a tile's `of`, unchanged and under no condition.
unsigned views_of_tiles(const routine_list& reached);

}  // namespace mathdx::plugin
