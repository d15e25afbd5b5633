// The list of the benchmark's rows.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "measure.hpp"

namespace bench {

struct row {
  std::string problem, kernel;
  std::function<outcome(effort)> measure;
};

inline std::vector<row>& all_rows() {
  static std::vector<row> rows;
  return rows;
}

// Each file of rows defines one, whose function adds them before `main` starts.
struct registration {
  explicit registration(void (*add_rows)()) { add_rows(); }
};

}  // namespace bench
