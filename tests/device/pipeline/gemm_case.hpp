// Runs C = alpha A B + beta C through a pipelined kernel, and checks every element and the memory around them.
#pragma once

#include <mathdx/launch/runtime.hpp>
#include <mathdx/matmul/plan.hpp>

#include "support/device_matrix.hpp"

namespace pipelines {

using support::device_matrix;
using support::index_t;
using support::location;

// How a matrix lies in memory.
struct placement {
  index_t padding = 0;  // after each line; with `aligned`, beyond the next 16 bytes
  index_t offset = 0;
  bool aligned = true;
  bool broadcast = false;  // one batch serves all
};

inline constexpr placement odd{.padding = 3, .offset = 1, .aligned = false};

struct gemm_case {
  index_t m = 0, n = 0, k = 0;
  index_t batches = 1;
  placement a{}, b{}, c{};
  int alpha = 1, beta = 0;
  bool reals = false;  // or else small integers, which must come out exactly
  int grid = 0;        // zero leaves it to `launch`
  bool chevrons = false;
  unsigned seed = 1;
};

struct gemm_matrices {
  gemm_matrices(const mathdx::descriptor& product, mathdx::abc<mathdx::precision> stored, const gemm_case& c);
  support::host_matrix expected(int alpha = 1, int beta = 0) const;

  mathdx::abc<mathdx::precision> precision;
  mathdx::ab<bool> conjugate;
  index_t batches;
  device_matrix a, b, c;
};

struct gemm_kernel {
  mathdx::descriptor product;
  mathdx::abc<mathdx::precision> stored;
  mathdx::status (*launch)(const gemm_matrices&, const gemm_case&);
};

void check(const gemm_kernel& kernel, const gemm_case& c, location where = location::current());

// Checks the kernel on fixed edge cases, and on MATHDX_RANDOM_LAUNCHES random ones from MATHDX_SEED.
void check_any_shape(const gemm_kernel& kernel);

template <class T>
mathdx::matrix_view<T> view_of(const device_matrix& m) {
  const support::matrix_spec& spec = m.spec();
  return mathdx::matrix(m.data<T>(), spec.rows, spec.cols, spec.arrangement, spec.ld)
      .batched(spec.batches, spec.batch_stride);
}

}  // namespace pipelines
