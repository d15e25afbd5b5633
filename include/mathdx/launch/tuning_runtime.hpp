// The part of `tune` that is compiled once. Only a program that calls one of these functions links any of it.
#pragma once

#include <mathdx/launch/runtime.hpp>

namespace mathdx {

struct tuning_progress {
  int done = 0, total = 0;  // in batches of runs
};

struct launch_description {
  mathdx::status status{};  // as `launch` would return it; after a failure the rest is empty
  mnk<int> tile{};
  tile_schedule schedule = cooperative;
  mn<int> cluster{};  // the blocks that share loads
  int split_k = 0;
  int slices = 0;         // the i8 products that `mantissa_bits` takes; zero where f64 itself multiplies
  bool is_tuned = false;  // or else the estimate chose
  std::string text{};     // the choice, as a tuning file spells it
};

namespace detail {

struct parameter {
  std::size_t bytes = 0, alignment = 1;
  bool is_pointer = false, points_to_const = false;
  // Of a class. Copies its fields over zeros, because stale bytes in its padding could pass for half of a pointer.
  void (*copy_fields)(const void* from, char* to) = nullptr;
};

// The runtime may change the parameters, which are copies of the user's.
struct kernel_call {
  kernel_description kernel{};
  void** addresses = nullptr;
  argument* arguments = nullptr;
  const parameter* parameters = nullptr;
  int count = 0;
};

struct progress_listener {
  bool (*goes_on)(void* context, const tuning_progress&) = nullptr;  // null shows the progress on standard error
  void* context = nullptr;
};

inline namespace MATHDX_VERSION_NAME {
MATHDX_UNSHARED status tune_kernel(const kernel_call& call, const launch_config& config, const void* delay_kernel,
                                   progress_listener listener);
MATHDX_UNSHARED launch_description describe_call(const kernel_call& call, const launch_config& config);
}  // namespace MATHDX_VERSION_NAME

}  // namespace detail

// The message of a success tells of the file's lines that are not used.
MATHDX_UNSHARED status save_tuning(const std::string& path);
MATHDX_UNSHARED status load_tuning(const std::string& path);
// Forgets all that was tuned or loaded, and changes no file.
MATHDX_UNSHARED status clear_tuning();

}  // namespace mathdx
