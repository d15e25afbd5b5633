// Tells how a program links the CUDA runtime.
#pragma once

#include <string>

namespace sim {

// True for an ELF file that has device code but takes no registration function from a shared library.
// `command` is searched for in PATH as the shell does.
bool links_static_runtime(const std::string& command);

}  // namespace sim
