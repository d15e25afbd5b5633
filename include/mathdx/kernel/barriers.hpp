// The numbers of the named barriers that the library uses. Barrier 0 is __syncthreads().
#pragma once

#include <mathdx/core/config.hpp>
#include <mathdx/kernel/placement.hpp>

namespace mathdx::detail {

// Whether the file's own device code names no barrier but 0. The plugin finds that out at the end of the file and then
// changes the literal, so this must not be constexpr. `mathdx lower` defines the macro.
MATHDX_OPERATION("has_all_barriers")
MATHDX_DEVICE bool has_all_barriers() {
#if defined(MATHDX_HAS_ALL_BARRIERS) && !defined(__CUDACC_RDC__)
  return true;
#else
  return false;
#endif
}

// Users count theirs up from 1, so the library counts down. But a block is charged for all barriers up to its highest,
// and from sm_90 a multiprocessor has 64, so it counts up where it can. `nth` starts at 0.
MATHDX_DEVICE unsigned library_barrier(unsigned nth) { return has_all_barriers() ? 1 + nth : named_barriers - 1 - nth; }

}  // namespace mathdx::detail
