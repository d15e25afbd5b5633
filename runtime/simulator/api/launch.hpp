// Checks a launch as the driver does.
#pragma once

#include "api/stream.hpp"

namespace sim {

// The work holds a copy of the arguments.
work prepare_launch(const cudaLaunchConfig_t& config, const void* function, void** arguments);

}  // namespace sim
