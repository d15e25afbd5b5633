// The ways in which cuBLAS and cuBLASLt can compute a problem.
#pragma once

#include <string>
#include <vector>

#include "reference.hpp"

namespace bench {

struct pointers {
  const void *a, *b;
  void* c;
  const void* bias;
};

struct baseline {
  std::string name;
  std::function<void(const pointers&, cudaStream_t)> queue;

  runner run() const {
    return [queue = queue](const operands& on) {
      queue({on.a.get(), on.b.get(), on.c.get(), on.narrow_bias.get()}, nullptr);
    };
  }
};

// cublasGemmEx where it applies, and cuBLASLt's first heuristic choices. All have a workspace.
std::vector<baseline> find_baselines(const problem& task);

}  // namespace bench
