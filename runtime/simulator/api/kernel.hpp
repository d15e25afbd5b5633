// The limits of a kernel, and how many of its blocks fit on the device.
#pragma once

#include "api/registry.hpp"
#include "machine/block.hpp"

namespace sim {

constexpr u32 most_threads = 1024;

// Checks all but the grid.
launch_shape shape_of(const cudaLaunchConfig_t& config, const registered_kernel& kernel);
// The attributes of the two interfaces have one layout.
cudaLaunchConfig_t runtime_config(const CUlaunchConfig& config);

}  // namespace sim
