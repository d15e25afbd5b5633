// CUDA's annotations that Clang reads and then drops. Each is carried into the PTX, or refused.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

// Marks each kernel in a declaration for the pass of kernel_directives.hpp, before code is generated for it.
void keep_annotations(session& unit, Decl* declaration);

// Whether that gave a kernel, whose block has more than 256 threads, a limit that the user did not write.
bool has_registers_limited_by_plugin(const FunctionDecl* kernel);

// For compilations that generate code: makes an error of each use of an annotation that cannot be kept.
void refuse_dropped_annotations(Preprocessor& preprocessor);

}  // namespace mathdx::plugin
