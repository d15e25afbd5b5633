// The hardware's approximations, for epilogues in which the exact functions would cost more than the product.
#pragma once

#include <mathdx/core/config.hpp>
#include <mathdx/ptx/primitives.hpp>

namespace mathdx {

// Within 2 units in the last place. Results below 2^-126 become zero.
MATHDX_DEVICE float fast_exp2(float x) { return detail::ptx::ex2(x); }

// Within 2^-11 of the result.
MATHDX_DEVICE float fast_tanh(float x) {
  if constexpr (detail::target_has<detail::capability::fast_tanh>) return detail::ptx::tanh(x);
  return tanhf(x);
}

}  // namespace mathdx
