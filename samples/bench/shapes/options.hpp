// The command line of mathdx-shapes-bench.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bench {

struct shapes_options {
  std::uint64_t seed = 1;
  std::string filter;
  bool sweeps = false;
  bool is_smoke = false;
};

// Nothing after --help. Throws std::invalid_argument.
std::optional<shapes_options> parse_shapes_options(int count, char** arguments);

}  // namespace bench
