// From the values of each thread to the largest magnitude of a whole matrix.
#pragma once

#include <mathdx/mathdx.hpp>

namespace mathdx::detail::gemm {

// A NaN stays.
MATHDX_DEVICE float larger_magnitude(float most, float value) { return __nvvm_fmax_nan_f(most, fabsf(value)); }

// In two chains, which hide each other's latency.
template <int Count, class Values>
MATHDX_DEVICE void raise_to_largest(float& most, const Values& values) {
  float chains[2] = {most, 0};
  MATHDX_UNROLL
  for (int i = 0; i < Count; ++i) chains[i / 2 % 2] = larger_magnitude(chains[i / 2 % 2], values[i]);
  most = larger_magnitude(chains[0], chains[1]);
}

// By whole warps. The bits of magnitudes are in their order, so the result does not depend on that of the warps.
MATHDX_DEVICE void publish_largest(float* amax, float most, unsigned lane) {
  const unsigned bits = __reduce_max_sync(all_lanes, same_bits<unsigned>(most));
  // An atomicMax could publish a tile, so the plugin would make the kernel wait for each of its stores.
  if (lane == 0) ptx::red<combiner::max, u32, sizeof(bits), atomic_scope::gpu>(__cvta_generic_to_global(amax), &bits);
}

}  // namespace mathdx::detail::gemm
