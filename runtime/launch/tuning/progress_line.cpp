#include "progress_line.hpp"

#include <unistd.h>

#include <cstdio>

namespace mathdx::detail {
namespace {

// A line that wraps could not be written over.
constexpr int longest_subject = 60;
constexpr int terminal_columns = 79;

}  // namespace

progress_line::progress_line(std::string subject)
    : subject_(std::move(subject)), is_terminal_(isatty(STDERR_FILENO) != 0) {}

progress_line::~progress_line() {
  if (is_terminal_ && shown_percent_ >= 0) std::fprintf(stderr, "\r%*s\r", terminal_columns, "");
}

void progress_line::show(const tuning_progress& progress) {
  constexpr std::chrono::seconds quiet_time(2);
  constexpr int least_logged_step = 20;
  const int percent = 100 * progress.done / progress.total;
  const auto now = std::chrono::steady_clock::now();
  if (is_terminal_) {
    std::fprintf(stderr, "\rtuning %.*s: %d%%", longest_subject, subject_.c_str(), percent);
  } else {
    const bool is_news = shown_percent_ < 0 || percent >= shown_percent_ + least_logged_step;
    const bool ends_shown_run = shown_percent_ >= 0 && progress.done == progress.total;
    if (!ends_shown_run && (!is_news || now - last_shown_ < quiet_time)) return;
    std::fprintf(stderr, "tuning %s: %d%%\n", subject_.c_str(), percent);
  }
  last_shown_ = now;
  shown_percent_ = percent;
}

}  // namespace mathdx::detail
