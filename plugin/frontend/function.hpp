// Adjusts an annotated function just before its own statements are read: parameters and launch bounds.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

void prepare_function(session& unit, FunctionDecl* function);

// Whether a parameter's type is a pipeline, or another class that asks to stay in the kernel's parameter space.
bool is_grid_constant_type(Sema& sema, QualType type);

}  // namespace mathdx::plugin
