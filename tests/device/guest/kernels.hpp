// The kernels of these tests, behind plain functions. Each writes C = A B.
#pragma once

#include "device/pipeline/gemm_case.hpp"
#include "support/graphs.hpp"
#include "support/watched_cuda.hpp"

namespace guests {

using namespace mathdx;
using pipelines::gemm_case;
using pipelines::gemm_matrices;
using pipelines::odd;
using support::device_matrix;
using support::expect;
using support::expect_contains;
using support::expect_equal;
using support::expect_ok;
using support::location;
using support::watched_cuda;

struct kernel {
  status (*launch)(const launch_config&, const gemm_matrices&);
  std::size_t (*workspace_bytes)(const launch_config&, const gemm_matrices&);
};

// Not const, or Clang would make copies for the device.
extern kernel free_choice;   // 64 x 64 x 32, with any cluster and split
extern kernel many_stages;   // the same with enough stages to gain from a cluster
extern kernel split_in_two;  // the same with split_k = 2
extern kernel in_clusters;   // the same with a cluster of 2 x 2
extern kernel queued;        // no pipeline; one tile of 64 x 64

status launch_two(const launch_config& config, const gemm_matrices& first, const gemm_matrices& second);
std::size_t workspace_bytes_of_two(const gemm_matrices& first, const gemm_matrices& second);
status launch_beside(const launch_config& config, const gemm_matrices& on, const float* unused);
// Stores nothing, but compares A B with C. It adds the wrong elements to counts[0], and all of them to counts[1].
status launch_comparing(cudaStream_t stream, const gemm_matrices& on, unsigned long long* counts);
status prepare_and_launch(const launch_config& config, const gemm_matrices& on);
// A is a square that starts `offset` values into `input`, and B its first column.
status launch_square(cudaStream_t stream, const void* input, int offset, support::index_t side, const device_matrix& c);
std::size_t workspace_bytes_of_null(const gemm_case& c);

gemm_matrices matrices_for(const gemm_case& c);

// With one tile and a long k, a split is fastest on any device.
inline constexpr gemm_case deep{.m = 40, .n = 50, .k = 2048};
inline constexpr gemm_case misaligned{.m = 70, .n = 50, .k = 33, .a = odd, .b = odd};
inline constexpr gemm_case deep_and_misaligned{.m = 40, .n = 50, .k = 2047, .a = odd};

// Guarded and poisoned.
struct own_workspace {
  explicit own_workspace(std::size_t count) : bytes(count), memory({u8, 1, static_cast<support::index_t>(count)}) {}
  void expect_surroundings_untouched(location where = location::current()) const {
    memory.expect_matches(memory.read(), where);
  }

  std::size_t bytes;
  device_matrix memory;
  void* start = memory.untyped_data();
};

}  // namespace guests
