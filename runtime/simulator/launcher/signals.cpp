// Thin covers for system calls.
#include "launcher/signals.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <vector>

#include "support/basics.hpp"

namespace sim {

int checked(int result, const char* action) {
  if (result < 0) throw refusal{format("cannot %s: %s", action, std::strerror(errno))};
  return result;
}

sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

bool take_pending(int signal) {
  const sigset_t set = set_of(signal);
  const timespec at_once{};
  return sigtimedwait(&set, nullptr, &at_once) == signal;
}

void end_like(int status) {
  if (WIFSIGNALED(status)) {
    // A second core file would replace the program's.
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(WTERMSIG(status), SIG_DFL);
    const sigset_t fatal = set_of(WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    std::raise(WTERMSIG(status));
  }
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

void close_all_but(std::initializer_list<int> kept) {
  std::vector<int> open;
  for (const auto& each : std::filesystem::directory_iterator("/proc/self/fd"))
    open.push_back(std::stoi(each.path().filename()));
  for (const int each : open) {
    if (each != STDERR_FILENO && std::ranges::count(kept, each) == 0) close(each);
  }
}

}  // namespace sim
