// The memory pools of workspaces. Each program or shared library has its own, which end with it.
#pragma once

#include <cuda_runtime_api.h>

#include <mathdx/launch/status.hpp>

namespace mathdx::detail {

// The pool for launches keeps memory for the next, and the one for blocks keeps none.
enum class pool_use : std::uint8_t { launches, blocks };

// In stream order; cudaFreeAsync gives it back. All of these need the relaxed capture mode.
status allocate_from_pool(int ordinal, pool_use use, std::size_t bytes, cudaStream_t stream, void*& memory);
// From now on the pool for launches keeps so much more than usual, up to a sixteenth of the device's memory.
void retain_in_pool(int ordinal, std::size_t bytes);
void trim_pool_of_blocks(int ordinal);

}  // namespace mathdx::detail
