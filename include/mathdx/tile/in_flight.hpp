// Keeps compilers from touching registers that an asynchronous instruction is still writing.
#pragma once

#include <mathdx/core/config.hpp>
#include <mathdx/ptx/primitives.hpp>

namespace mathdx::detail {

// Keeps the compiler from reading values before the wait that precedes this call.
template <class T, int Count>
MATHDX_DEVICE void pin_values(T (&acc)[Count]) {
  MATHDX_UNROLL
  for (int i = 0; i < Count; ++i) ptx::pin(acc[i]);
}

// The same after a wait, and moves the values to new PTX registers. ptxas 13.0 can overlook that a WGMMA writes its
// registers, and then takes one expression on them for the same value before and after it.
template <class T, int Count>
MATHDX_DEVICE void renew_values(T (&acc)[Count]) {
  MATHDX_UNROLL
  for (int i = 0; i < Count; ++i) {
    T& sum = acc[i];
    T old = sum;
    ptx::pin(old);
    sum = old;
    ptx::pin(sum);
    ptx::pin(old);  // still in use, so `sum` has to be a copy
  }
}

}  // namespace mathdx::detail
