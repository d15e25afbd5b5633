// The words of the mathdx-gemm command.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace command {

struct command_line {
  std::vector<std::string> words;  // the extents and the settings, in any order
  bool times = true;
  std::string tuning_file;
};

// Nothing if it printed the help. Throws std::invalid_argument.
std::optional<command_line> parse(int count, char** arguments);

}  // namespace command
