// What a call's arguments mean for the work that follows the product.
#pragma once

#include "../launch/workspace.hpp"
#include "call.hpp"
#include "kernels/training.hpp"
#include "method.hpp"

namespace mathdx::detail::gemm {

ab<raw_matrix> scales_of(const problem& task, const call& arguments);

constexpr bias_axis other_axis(bias_axis axis) {
  return axis == bias_axis::none ? axis : axis == bias_axis::per_row ? bias_axis::per_column : bias_axis::per_row;
}

epilogue epilogue_of(const problem& task, const call& arguments);

// In the problem's terms, and with no room for sums.
training_epilogue training_epilogue_of(const problem& task, const call& arguments, const epilogue& steps);

// Of D and of aux, where the call has them.
status clear_amax(const call& arguments, workspace& memory);

// Adds up `terms`, with one sum for each value along `axis`, into the call's bias gradient.
struct gradient_terms {
  raw_matrix terms{};
  bias_axis axis = bias_axis::per_row;
  const int* offsets = nullptr;
  int strip = 0;
  const float* scale = nullptr;
};
status sum_gradient(const setting& where, const call& arguments, const gradient_terms& of, workspace& memory);

}  // namespace mathdx::detail::gemm
