// The fat binaries, kernels and variables that the program registered as it started.
#pragma once

#include <optional>

#include "api/call.hpp"
#include "machine/module.hpp"

namespace sim {

struct binary;

struct registered_kernel {
  binary* owner = nullptr;
  std::string name;
  std::optional<u32> dynamic_shared_limit;
  bool large_clusters = false;

  // Loads and links it on first use.
  const program& code() const;
};

registered_kernel& kernel_at(const void* host_function);
const allocation& variable_at(const void* host_variable);
// 0 if the program has no device code.
u32 newest_registered_architecture();
// Restores variables and kernels' attributes, as cudaDeviceReset does.
void unload_binaries();

}  // namespace sim
