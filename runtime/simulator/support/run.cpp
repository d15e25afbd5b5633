// The simulator's one way out of a process.
#include "support/run.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace sim {
namespace {

// The socket is abstract, so that no change of user, folder or open files cuts a process off from it.
void tell_launcher(int status, const char* message) {
  const char* launcher = inherited(launcher_variable);
  const char* key = launcher != nullptr ? std::strchr(launcher, ' ') : nullptr;
  sockaddr_un address{AF_UNIX, {}};
  if (key == nullptr || key - launcher >= std::ptrdiff_t{sizeof address.sun_path}) return;
  std::memcpy(address.sun_path + 1, launcher, key - launcher);
  const socklen_t length = offsetof(sockaddr_un, sun_path) + 1 + (key - launcher);

  failure_report report{std::strtoull(key, nullptr, 16), status, getpid(), error_file::of_this_process(), {}, {}};
  std::snprintf(report.program, sizeof report.program, "%s", program_invocation_name);
  std::snprintf(report.message, sizeof report.message, "%s", message);
  close(STDIN_FILENO);  // so that a process that has used up its descriptors has one
  const int channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  TEMP_FAILURE_RETRY(sendto(channel, &report, sizeof report, 0, reinterpret_cast<sockaddr*>(&address), length));
}

}  // namespace

const char* inherited(const char* variable) {
  return mathdx_sim_inherited != nullptr ? mathdx_sim_inherited(variable) : std::getenv(variable);
}

error_file error_file::of_this_process() {
  struct stat file{};
  fstat(STDERR_FILENO, &file);
  return {file.st_dev, file.st_ino};
}

void end_process(int status, const char* message) {
  // First, because writing to a closed pipe would end the process.
  tell_launcher(status, message);
  std::fflush(nullptr);
  dprintf(STDERR_FILENO, "mathdx-sim: error: %s\n", message);
  // The program's exit handlers would call back into a runtime that stopped in the middle of a kernel.
  std::_Exit(status);
}

}  // namespace sim
