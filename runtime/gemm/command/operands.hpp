// Random matrices on the device, for a request.
#pragma once

#include "../../launch/timing.hpp"
#include "../error.hpp"
#include "request.hpp"

namespace command {

namespace gemm = mathdx::detail::gemm;
using mathdx::detail::pacing;
using mathdx::detail::stopwatch;

using device_memory = mathdx::detail::owned<void*, cudaFree>;

device_memory allocate(std::size_t bytes);

// After its op().
struct operand {
  operand(const mathdx::gemm_layout& layout, std::int64_t op);

  mathdx_gemm_type type;
  std::int64_t rows, cols, ld;
  bool row_major, conjugated;
  std::int64_t batches = 1, batch_stride = 0;

  std::size_t bytes() const;
};

struct operands {
  operands(const request& asked, const mathdx::gemm_plan& plan);

  operand a, b, d;
  device_memory output, bias;
  std::vector<device_memory> inputs;
  // As many as autotuning goes through.
  std::vector<mathdx::gemm_arguments> sets;
};

}  // namespace command
