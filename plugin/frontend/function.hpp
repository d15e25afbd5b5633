// Adjusts an annotated function just before its own statements are read: parameters and launch bounds.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

void prepare_function(session& unit, FunctionDecl* function);

}  // namespace mathdx::plugin
