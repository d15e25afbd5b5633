// The checks beyond the descriptor's own rules. Each has a file, a test and an entry in docs/diagnostics.md.
#pragma once

#include <clang/Basic/CodeGenOptions.h>

#include "model/session.hpp"

namespace mathdx::plugin {

struct kernel;

// Before a function's statements are read.
void check_launch_bounds(session& unit, const annotated_function& kernel);

// On each detail::misuse<...> that the headers instantiate.
void report_misuse(session& unit, const ClassTemplateSpecializationDecl* misuse);

// At the end of a file without errors, on each function that the user defined or instantiated.
void check_copy_alignment(session& unit, const FunctionDecl* function);
void check_launch(session& unit, const FunctionDecl* function);
void check_partial_reduction(session& unit, const FunctionDecl* function);
void check_static_shared(session& unit, const FunctionDecl* function);

// And once, on how the file is built.
void check_generic_target(session& unit);
void check_optimisation(session& unit, const CodeGenOptions& options);

// Then, in a device pass, reads each kernel with its helpers and runs the checks below. Gives the steps that took.
long long check_kernels(session& unit);

void check_divergent_call(reporter& report, const kernel& checked);
void check_divergent_cluster(reporter& report, const kernel& checked);
void check_element_barrier(reporter& report, const kernel& checked);
void check_epilogue_barrier(reporter& report, const kernel& checked);
void check_epilogue_product(reporter& report, const kernel& checked);
void check_epilogue_thread(reporter& report, const kernel& checked);
void check_local_operand(reporter& report, const kernel& checked);
void check_lost_edge(reporter& report, const kernel& checked);
void check_memory_claim(reporter& report, const kernel& checked);
void check_missing_barrier(reporter& report, const kernel& checked);
void check_missing_wait(reporter& report, const kernel& checked);
void check_partial_total(reporter& report, const kernel& checked);
void check_pipeline_argument(reporter& report, const kernel& checked);
void check_producer_thread(reporter& report, const kernel& checked);
void check_producer_value(reporter& report, const kernel& checked);
void check_replaced_factors(reporter& report, const kernel& checked);
void check_queue_depth(reporter& report, const kernel& checked);
void check_reduction_buffer(reporter& report, const kernel& checked);
void check_repeated_split(reporter& report, const kernel& checked);
void check_slow_call(reporter& report, const kernel& checked);
void check_slow_edge(reporter& report, const kernel& checked);
void check_unfinished_product(reporter& report, const kernel& checked);
void check_unplaced(reporter& report, const kernel& checked);

// This one also asks the call graph.
void check_ordered_flag(session& unit, const kernel& checked);

}  // namespace mathdx::plugin
