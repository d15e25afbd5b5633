// The checks beyond the descriptor's own rules. Each has a file, a test and an entry in docs/diagnostics.md.
#pragma once

#include "session.hpp"

namespace mathdx::plugin {

// On each valid product.
void check_deprecated(session& unit, const product& one);

// Before a function's statements are read.
bool check_signature(session& unit, const annotated_function& annotated);
void check_launch_bounds(session& unit, const annotated_function& kernel);

// On each detail::misuse<...> that the headers instantiate.
void report_misuse(session& unit, const ClassTemplateSpecializationDecl* misuse);

}  // namespace mathdx::plugin
