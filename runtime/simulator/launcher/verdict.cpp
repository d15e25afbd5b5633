// The launcher's end of the socket that support/run.cpp writes to.
#include "launcher/verdict.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "launcher/signals.hpp"

namespace sim {

verdict::verdict()
    : socket_(checked(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open a socket")) {
  // Given no name, the kernel chooses one.
  sockaddr_un address{AF_UNIX, {}};
  socklen_t length = sizeof address;
  checked(bind(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address.sun_family), "bind a socket");
  checked(getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &length), "name a socket");
  std::random_device source;
  key_ = std::uniform_int_distribution<u64>()(source);
  setenv(launcher_variable, format("%s %lx", address.sun_path + 1, key_).c_str(), 1);
}

void verdict::collect() {
  failure_report report{};
  for (ssize_t size = 0; (size = recv(socket_, &report, sizeof report, 0)) >= 0;) {
    if (size != sizeof report || report.key != key_) continue;
    ++failures_;
    if (!worst_ || report.status > worst_->status) worst_ = report;
  }
}

void verdict::pronounce(int program) const {
  if (!worst_) return;
  const bool seen = worst_->printed_to == error_file::of_this_process();
  if (!seen) std::fprintf(stderr, "mathdx-sim: error: %s\n", worst_->message);
  if (worst_->process != program || failures_ > 1) {
    std::fprintf(stderr, "mathdx-sim: %s in process %d, %s%s\n",
                 worst_->status == exit_status_check_failed ? "a check failed" : "the simulation stopped",
                 worst_->process, worst_->program,
                 failures_ > 1 ? format("; %lu processes failed in all", failures_).c_str() : "");
  }
  _exit(worst_->status);
}

}  // namespace sim
