// The first statement of an annotated kernel, for each of its attributes.
#pragma once

#include <mathdx/core/config.hpp>

namespace mathdx::detail {

template <class Op>
MATHDX_DEVICE void enter(Op /*op*/) {
  if constexpr (requires { typename Op::threads; } && device_pass) Op::begin_kernel();
}

}  // namespace mathdx::detail
