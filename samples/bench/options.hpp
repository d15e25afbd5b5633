// The command line of mathdx-bench.
#pragma once

#include <optional>
#include <string>

#include "harness/measure.hpp"

namespace bench {

struct options {
  std::string filter;
  std::optional<std::string> csv_path;
  effort level = effort::full;
  bool list = false;
};

// Nothing if it printed the help. Throws std::invalid_argument.
std::optional<options> parse(int count, char** arguments);

}  // namespace bench
