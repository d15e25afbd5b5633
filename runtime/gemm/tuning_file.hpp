// The tuning file: a line with the format's version, a line for each choice, and a line with their checksum.
#pragma once

#include <map>
#include <string>
#include <utility>

namespace mathdx::detail::gemm {

// From a GPU and a problem to a configuration.
using tuning_table = std::map<std::pair<std::string, std::string>, std::string>;

tuning_table read_tuning_file(const std::string& path);

// Keeps the file's other choices, unless it is damaged. Refuses a file of another kind or version.
void add_to_tuning_file(const std::string& path, tuning_table choices);

}  // namespace mathdx::detail::gemm
