// Times several ways to compute one problem so that caches, clocks and power limits treat them alike.
#pragma once

#include <vector>

#include "reference.hpp"

namespace bench {

double median(std::vector<double> values);

class stopwatch {
 public:
  // Draws enough sets of operands that a set has left the L2 cache before its next turn.
  explicit stopwatch(const problem& task);

  // The median seconds of one run of each. A round gives each a batch of back-to-back runs, in an order that rotates.
  std::vector<double> time(const std::vector<runner>& contestants, int rounds, double batch_seconds);

 private:
  std::vector<std::vector<double>> sample(const std::vector<runner>& contestants, const std::vector<int>& batches,
                                          int rounds);

  std::vector<operands> sets_;
  std::size_t turn_ = 0;
};

}  // namespace bench
