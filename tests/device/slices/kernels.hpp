// Kernels with `mantissa_bits`, behind plain functions.
#pragma once

#include <mathdx/launch/tuning_runtime.hpp>
#include <mathdx/layout/matrix.hpp>

namespace slices_test {

struct operands {
  mathdx::detail::raw_matrix a, b, c;
  int* was_sliced = nullptr;  // on the device
};

struct kernel {
  int bits;
  mathdx::precision stored_a;
  mathdx::abc<mathdx::arrangement> arrangements;
  mathdx::status (*launch)(const mathdx::launch_config&, const operands&);
  std::size_t (*workspace_bytes)(const mathdx::launch_config&, const operands&) = nullptr;
  mathdx::launch_description (*describe)(const mathdx::launch_config&, const operands&) = nullptr;
  mathdx::status (*prepare_and_run)(const mathdx::launch_config&, const operands&) = nullptr;
  mathdx::status (*tune)(const mathdx::launch_config&, const operands&) = nullptr;
};

// 53 bits, with a tile, and lines that are contiguous.
kernel full_kernel();
// 20 bits, with no tile, a stored A of floats, and the other arrangements.
kernel short_kernel();
// C = alpha A B + beta C in the arrangements of the first, with 30 bits and a split k.
mathdx::status blend(const mathdx::launch_config& config, const operands& on, double alpha, double beta);

// With no pipeline: a block for each tile of C, and a loop over k. `workspace_bytes` and what follows it are null.
kernel full_tile_kernel();
// The same with 20 bits, a tile that fills no instruction, load functors and the other arrangements.
kernel short_tile_kernel();

}  // namespace slices_test
