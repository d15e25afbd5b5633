// The command line with which Clang checks one pass of a file.
#pragma once

#include "tool/compilation.hpp"

namespace mathdx::plugin {

// The device pass for `target`, or without one, the host pass.
std::vector<std::string> clang_command(const compilation& job, std::optional<StringRef> target);

}  // namespace mathdx::plugin
