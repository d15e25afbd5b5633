// The commands of the `mathdx` program. Each returns the exit status.
#pragma once

#include "tool/exit_status.hpp"
#include "tool/parse.hpp"

namespace mathdx::plugin {

// Prints text or JSON, and writes a page to `html` unless that is empty.
int explain_file(const compilation& job, bool as_json, StringRef html);

int lower_file(const compilation& job, StringRef lowered_path, StringRef depfile);

}  // namespace mathdx::plugin
