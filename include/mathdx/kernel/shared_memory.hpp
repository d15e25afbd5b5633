// Where an operation's place in dynamic shared memory is.
#pragma once

#include <mathdx/core/config.hpp>
#include <mathdx/layout/tensor.hpp>
#include <mathdx/ptx/primitives.hpp>

namespace mathdx::detail {

// Once a kernel's own static memory comes first, nothing more than 16 bytes of alignment is certain.
MATHDX_DEVICE char* dynamic_shared_memory() {
  extern __shared__ __align__(16) char mathdx_dynamic_shared[];
  return mathdx_dynamic_shared;
}

MATHDX_DEVICE char* aligned_up(void* memory, unsigned alignment) {
  return static_cast<char*>(memory) + (-shared_address(memory) & (alignment - 1));
}

// `from_end` is that of the operation's slot. The result still has to be aligned.
MATHDX_DEVICE char* placed_memory(unsigned from_end) {
  const unsigned bytes = ptx::dynamic_shared_bytes();
  if (bytes < from_end) ptx::trap_too_little_shared_memory();
  return dynamic_shared_memory() + (bytes - from_end);
}

// Memory that the user brings for an operation.
MATHDX_DEVICE void* brought_memory(void* memory) {
  if (!__isShared(memory) || shared_address(memory) % max_vector_bytes != 0) ptx::trap_operand_misplaced();
  return memory;
}

}  // namespace mathdx::detail
