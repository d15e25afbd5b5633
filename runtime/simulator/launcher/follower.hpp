// The library that follows a run into each of its processes.
#pragma once

namespace sim {

// The folder of this library, and of those that stand in for CUDA's.
[[gnu::visibility("hidden")]] const char* simulator_folder();

}  // namespace sim
