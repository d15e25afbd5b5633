// Checks a launch as the driver does.
#pragma once

#include "api/stream.hpp"

namespace sim {

// The work holds a copy of the arguments, which are given one by one or, in `extra`, as one buffer.
work prepare_launch(const cudaLaunchConfig_t& config, const void* function, void** arguments, void** extra);

}  // namespace sim
