// The linear sample as a problem for the harness.
#pragma once

#include "../linear.hpp"
#include "family.hpp"

namespace bench {

constexpr problem linear_problem(shape size) {
  return {.size = size, .input = format::bf16, .output = format::bf16, .epilogue = epilogue::bias_relu};
}

inline void launch_linear(const problem& task, const operands& on) {
  const auto pipeline = pipeline_of<__nv_bfloat16, __nv_bfloat16>(task, on);
  require(mathdx::launch<sample::linear>({}, pipeline, on.bias.get<const float>()));
}

}  // namespace bench
