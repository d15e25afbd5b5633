// The part of `launch` that is compiled once, in libmathdx.
#pragma once

#include <mathdx/host/launch_config.hpp>
#include <mathdx/host/status.hpp>
#include <mathdx/pipeline/state.hpp>

namespace mathdx {

// One line: the instruction, how warps cut the tile, the threads, the stages and the memory.
std::string to_string(const plan& p);

namespace detail {

struct kernel_description {
  const void* function = nullptr;
  const void* marker = nullptr;  // compiled beside it; its launch bound tells sm_90a from sm_90
  const descriptor* products = nullptr;
  int count = 0;
};

inline constexpr int generic_marker_bound = 32;
inline constexpr int specific_marker_bound = 64;

// What `prepare` found, for a launch with <<<...>>>.
struct launch_shape {
  dim3 grid{0}, block{0};
  std::size_t shared_bytes = 0;
  int depth = 0;
  std::size_t buffer_bytes = 0, buffer_alignment = 0;
};

// A kernel's argument, and what the runtime has to do about it.
struct argument {
  raw_matrix matrix{};
  bool is_matrix = false;
  pipeline_state* pipeline = nullptr;
  source_state* source = nullptr;
  swizzle stage{};
  format stage_kind{};
  ab<const void*> repack{};  // the kernels that copy A and B into the stages' format
};

status launch_kernel(const kernel_description& kernel, const launch_config& config, void** addresses,
                     const argument* arguments, int count);
status prepare_pipeline(const kernel_description& kernel, const launch_config& config, pipeline_state& pipeline,
                        launch_shape& shape);

}  // namespace detail
}  // namespace mathdx
