// Keeps a stream busy while the host queues the runs that are to be timed.
#pragma once

namespace mathdx::detail {

// It is static because files may be compiled for different architectures, and a template so that only files which tune
// hold it.
template <class Cycles>
static __global__ void wait_for_cycles(Cycles cycles) {
  const Cycles start = clock64();
  while (clock64() - start < cycles) {
  }
}

// `Kernel` makes the linker keep the copy from a file that has code for the same architectures.
template <auto Kernel, class Cycles = long long>
const void* delay_kernel() {
  return reinterpret_cast<const void*>(&wait_for_cycles<Cycles>);
}

}  // namespace mathdx::detail
