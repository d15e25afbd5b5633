// Runs a kernel in each way that `launch` could choose, whatever its estimate prefers.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <tuple>

#include "device/pipeline/gemm_case.hpp"

namespace pipelines {

// What a launch did, as its kernel was told.
enum trait : unsigned {  // NOLINT(performance-enum-size): they are added up
  swapped = 1,
  narrow = 2,  // it runs a wider form's epilogue
  alternating = 4,
  shares_a = 8,
  shares_b = 16,
  split = 32,  // in a workspace
  joined = 64,
  stream_k = 128,
  stacked = 256,
};

struct expected_output {
  const device_matrix& matrix;
  support::host_matrix values;
};

// Checks each of them, and puts back what the host last wrote.
std::function<void()> check_of(std::vector<expected_output> outputs);

struct described_launch {
  mathdx::detail::kernel_description kernel;
  mathdx::launch_config config;
  void** addresses;
  std::span<const mathdx::detail::argument> arguments;  // the first is a pipeline
};

// A launch that splits k or shares loads is left out if one of the same form and traits has run, unless
// MATHDX_EVERY_WAY is set.
class ways {
 public:
  void run(const described_launch& launch, const std::function<void()>& check);

  int forms() const;
  // Some launch had all of these traits. Those of sm_90a are asked for only there.
  void expect_ran(unsigned traits, location where = location::current()) const;
  // Each kind of form, in each way to split k.
  void expect_all_kinds_ran(location where = location::current()) const;

 private:
  std::set<std::pair<int, unsigned>> seen_;  // forms with traits
  bool has_clusters_ = false;
};

struct shaped_case {
  gemm_case problem;
  int multiprocessors = 8;  // few, so that a GPU has the simulator's choices
};

// For tiles of up to 128 x 64: several for a block, few enough for clusters to split, and two long ones for three
// blocks.
inline constexpr shaped_case many_tiles{{.m = 139, .n = 104, .k = 72}, 4};
inline constexpr shaped_case few_tiles{{.m = 27, .n = 72, .k = 264}};
inline constexpr shaped_case long_tiles{{.m = 13, .n = 72, .k = 8200}, 3};

}  // namespace pipelines
