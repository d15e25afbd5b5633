// Checks every element of a product against a plain f64 kernel.
#pragma once

#include <functional>

#include "problem.hpp"

namespace bench {

// Computes a problem on the given operands, in the default stream.
using runner = std::function<void(const operands&)>;

struct verdict {
  unsigned long long wrong;        // the number of elements outside their bound
  unsigned long long first_wrong;  // as an index into C
  double largest_error;
  double largest_value;
};

class reference {
 public:
  reference(const problem& task, data kind);

  // Poisons C, runs the product and compares.
  verdict judge(const runner& run) const;
  // Throws unless every element is right.
  verdict check(const runner& run) const;

 private:
  problem task_;
  data kind_;
  operands operands_;
  buffer sums_;
  buffer magnitudes_;  // the sum of the terms' absolute values, to which rounding errors are proportional
};

}  // namespace bench
