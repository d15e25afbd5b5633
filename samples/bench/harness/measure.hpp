// Checks a kernel and then times it, alone or beside the libraries.
#pragma once

#include <string>

#include "reference.hpp"

namespace bench {

enum class effort : std::uint8_t {
  smoke,  // small sizes and no timing, which a simulator can manage
  quick,
  full,
};

// Zero stands for a figure that was not measured.
struct outcome {
  double operations = 0;
  double seconds = 0;
  double baseline_seconds = 0;
  std::string baseline{};
};

// Checks on small integers and on uniform data, and returns the verdict on the latter. Throws if either fails.
verdict check(const problem& task, const runner& ours);

// The baseline is the fastest of `find_baselines`. It computes the plain product where the epilogue is bias_relu.
outcome measure_beside_baselines(const problem& task, const runner& ours, effort level);

// Only times; the caller has checked.
outcome measure_alone(const problem& task, const runner& ours, effort level);

}  // namespace bench
