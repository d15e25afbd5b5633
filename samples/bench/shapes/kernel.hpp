// A kernel that names no tile, behind an interface that needs no plugin.
#pragma once

#include <vector>

#include "../../../runtime/launch/launch.hpp"
#include "../harness/baselines.hpp"

namespace bench {

using mathdx::detail::candidate;
using mathdx::detail::pipeline_choices;

struct formed_kernel {
  // With null choices it is a plain `launch`.
  void (*queue)(const problem& task, const pointers& on, cudaStream_t stream, const pipeline_choices* choices);
  std::vector<candidate> (*list)(const problem& task, const pointers& on);
  const mathdx::detail::kernel_facts& (*facts)();
};

// Each adds an f32 bias and applies ReLU, as the README's kernel does.
formed_kernel row_major_a_kernel(bool b_row_major);
formed_kernel col_major_a_kernel(bool b_row_major);
// These only store the product.
formed_kernel eight_bit_kernel(format input);

inline formed_kernel kernel_for(const problem& task) {
  if (task.input != format::bf16) return eight_bit_kernel(task.input);
  return task.a_row_major ? row_major_a_kernel(task.b_row_major) : col_major_a_kernel(task.b_row_major);
}

}  // namespace bench
