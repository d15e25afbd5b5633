// A model of a pipelined kernel's time, which ranks kernels and their schedules without running them.
#pragma once

#include "schedule.hpp"

namespace mathdx::detail {

inline constexpr double launch_microseconds = 3.3;

// Holds what does not depend on the split of k, so that many splits are cheap to compare.
class time_model {
 public:
  time_model(const operation_plan& op, const problem_size& size, const schedule& work, int multiprocessors);

  // `work` is the constructor's, with any split.
  double microseconds(const schedule& work) const;

 private:
  double busiest_block(const schedule& work) const;
  double reduction(const schedule& work) const;

  const operation_plan& op_;
  int multiprocessors_;
  double step_;
  double device_limits_;  // of traffic and power, each raised to the sharpness with which they overlap
};

}  // namespace mathdx::detail
