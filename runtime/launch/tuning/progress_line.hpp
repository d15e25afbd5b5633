// Shows on standard error how far a tuning has come.
#pragma once

#include <chrono>

#include <mathdx/launch/tuning_runtime.hpp>

namespace mathdx::detail {

// A terminal gets one line that changes, and is erased at the end. A log gets a few lines, and only of a long tuning.
class progress_line {
 public:
  explicit progress_line(std::string subject);
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line();

  void show(const tuning_progress& progress);

 private:
  std::string subject_;
  bool is_terminal_;
  std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
  int shown_percent_ = -1;
};

}  // namespace mathdx::detail
