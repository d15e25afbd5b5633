// A launch whose caller makes the choices that `launch` would. The GEMM library ranks and tunes them.
#pragma once

#include "../schedule/choices.hpp"
#include "workspace.hpp"

namespace mathdx::detail {

// For a kernel with one pipeline, whose inputs may have any arrangement. Launches nothing if `memory` only counts.
status launch_as_chosen(const kernel_facts& kernel, void** addresses, const argument& pipeline,
                        const pipeline_choices& choices, workspace& memory);

}  // namespace mathdx::detail
