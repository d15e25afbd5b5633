// Inlines the functions that take or return the library's objects, and warns of those that cannot be.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

// For a function whose code Clang generates as soon as it has read it.
void inline_if_needed(const FunctionDecl* function);

// For all others, at the end of a device pass.
void inline_where_needed(session& unit, const routine_list& reached);

bool is_inlined_by_plugin(const routine& code);

}  // namespace mathdx::plugin
