// The ways in which cuBLAS and cuBLASLt can compute a problem.
#pragma once

#include <string>
#include <vector>

#include "reference.hpp"

namespace bench {

struct baseline {
  std::string name;
  runner run;
};

// cublasGemmEx where it applies, and cuBLASLt's first heuristic choices. All have a workspace.
std::vector<baseline> find_baselines(const problem& task);

}  // namespace bench
