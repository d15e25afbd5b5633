// The checks beyond the descriptor's own rules. Each has a file, a test and an entry in docs/diagnostics.md.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

// On each valid product. `joint` is its descriptor in the block that it shares with the function's others.
void check_deprecated(session& unit, const product& one);
void check_slow_path(session& unit, const product& one, const descriptor& joint);
void remark_on_plan(session& unit, const product& one, const descriptor& joint);

// Before a function's statements are read.
bool check_signature(session& unit, const annotated_function& annotated);
void check_launch_bounds(session& unit, const annotated_function& kernel);

// On each detail::misuse<...> that the headers instantiate.
void report_misuse(session& unit, const ClassTemplateSpecializationDecl* misuse);

// At the end of a file without errors, on each function that the user defined or instantiated.
void check_copy_alignment(session& unit, const FunctionDecl* function);
void check_divergent_call(session& unit, const FunctionDecl* function);
void check_epilogue_barrier(session& unit, const FunctionDecl* function);
void check_launch(session& unit, const FunctionDecl* function);
void check_reserved_memory(session& unit, const FunctionDecl* function);
void check_shared_hazards(session& unit, const FunctionDecl* function);
void check_static_shared(session& unit, const FunctionDecl* function);
void check_unfinished_product(session& unit, const FunctionDecl* function);

}  // namespace mathdx::plugin
