// A store to tile.c() may still be in flight when it returns. The library's own calls wait for it, and others do not.
#pragma once

#include "model/call_graph.hpp"

namespace mathdx::plugin {

// Whether a kernel's own code could see, overwrite or publish that data before the library has waited.
bool may_observe_stores(Sema& sema, const routine_list& reached);

}  // namespace mathdx::plugin
