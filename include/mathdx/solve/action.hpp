// What is asked of factors.
#pragma once

#include <mathdx/core/values.hpp>

namespace mathdx::detail {

// A solve with A as `mode` shows it, or a product with Q alone.
struct solver_action {
  transpose_mode mode = non_transposed;
  bool only_q = false;
};

}  // namespace mathdx::detail
