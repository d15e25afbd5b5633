// Which forms of a pipeline with no tile may serve a launch.
#pragma once

#include "../schedule/choose.hpp"
#include "device.hpp"

namespace mathdx::detail {

// Sets a bit for each form in whose tiles the kernel's outputs may replace its inputs; all, if they do not overlap.
// Fails if there is none.
status find_safe_forms(const kernel_facts& kernel, const argument* arguments, int count, number blocks,
                       unsigned& forms);

// Keeps those that fit the shared memory, can load the pipeline's inputs and are as wide as the kernel's body needs.
status keep_forms_for(const kernel_facts& kernel, const pipeline_state& pipeline, open_choices& open);

}  // namespace mathdx::detail
