// Makes matrices readable, and C writable, by TMA or cp.async.
#pragma once

#include "workspace.hpp"

namespace mathdx::detail {

// Whether tiles of the matrix can go to such stages as they are.
bool is_direct(const raw_matrix& matrix, const stage_format& stage, loader_kind loader);

// Queues a copy of the given matrix that is direct, by `repack_kernel`.
status repack_input(input_state& input, const stage_format& stage, const void* repack_kernel, workspace& memory);

// Up to `sharers` blocks of a cluster will load the same tiles of the direct matrix.
status map_input(const device_facts& device, input_state& input, const stage_format& stage, int sharers,
                 tma_reading& reading);

// Leaves `direct_c` false where the kernel has to store element by element.
status map_output(const device_facts& device, pipeline_state& pipeline, const operation_plan& op);

// How a launch may get at an input that is not direct.
struct repacking {
  workspace* memory = nullptr;  // with none, the kernel gathers it element by element
  ab<const void*> kernels{};
  ab<bool> forced{};
};

status prepare_inputs(const kernel_facts& kernel, const operation_plan& op, pipeline_state& p, const repacking& how);
status prepare_source(const kernel_facts& kernel, const argument& given, workspace& memory);

}  // namespace mathdx::detail
