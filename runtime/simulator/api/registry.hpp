// The device code that the program registered as it started, or loaded as modules and libraries.
#pragma once

#include <optional>

#include "api/context.hpp"
#include "machine/module.hpp"
#include "ptx/fat_binary.hpp"

namespace sim {

struct binary;

struct kernel_settings {
  std::optional<u32> dynamic_shared_limit = {};
  bool large_clusters = false;
};

struct registered_kernel {
  binary* owner = nullptr;  // null once that is unloaded
  std::string name;
  std::array<kernel_settings, most_gpus> settings = {};

  // Loads and links it on first use.
  const program& code(u32 gpu = current_gpu()) const;
};

// A fat binary, a module or a library. The handles of all three point to one of these.
struct binary {
  std::vector<ptx::image> images;     // of a fat binary that a compiler registered
  const CUctx_st* context = nullptr;  // of a module
  std::unique_ptr<loaded_module> loaded = nullptr;
  std::vector<std::pair<void**, std::string>> managed = {};
  std::vector<const void*> symbols = {};            // the handles of its kernels and variables
  std::map<std::string, const void*> by_name = {};  // the kernels that were asked for by name
  u32 launching_gpus = 0;                           // a bit for each
};

inline auto& binaries() { return everlasting<handles<binary>>(); }
void remove_binary(binary* file);
// Loads the one of these images that the device would run. A refusal names `kernel`.
std::unique_ptr<loaded_module> load_for_device(const std::vector<ptx::image>& images, const std::string& kernel = {});
// The handle of a kernel in a module or a library.
const void* kernel_named(binary& file, const std::string& name);

// `handle` is a host function, a CUfunction or a CUkernel.
const std::shared_ptr<registered_kernel>& kernel_at(const void* handle);
const allocation& variable_at(const void* host_variable);
// The newest in the program, or else 90. Code that has no PTX counts only if it could not run otherwise.
u32 default_architecture();
// Restores variables and kernels' attributes, as cudaDeviceReset does.
void reset_binaries(u32 gpu);
void unload_modules_of(const CUctx_st& context);

}  // namespace sim
