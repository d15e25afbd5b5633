// Whether a kernel may write memory that its arguments do not point into. `tune` could not redirect such a write.
#pragma once

#include "model/call_graph.hpp"

namespace mathdx::plugin {

// `reached` ends with the kernel. It may write a variable or a surface, make a call that cannot be followed, or write
// through a pointer that lies in memory or is made of an integer.
bool may_hide_writes(const routine_list& reached);

}  // namespace mathdx::plugin
