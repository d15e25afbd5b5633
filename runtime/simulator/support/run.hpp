// What the processes of one run share with their launcher. Nothing here needs the C++ library.
#pragma once

#include <cstdint>

namespace sim {

constexpr int exit_status_refused = 69;
constexpr int exit_status_check_failed = 70;

constexpr const char* follower_name = "libmathdx-sim-follower.so";
// Holds the options, as "name=value name=value ".
constexpr const char* options_variable = "MATHDX_SIM_OPTIONS";
// Holds the name of the launcher's socket, and a key without which the launcher ignores a report.
constexpr const char* launcher_variable = "MATHDX_SIM_LAUNCHER";

// The value that one of these variables had when the process started, or null. Programs may clear their environment.
const char* inherited(const char* variable);

// Identifies the file that is a process's standard error.
struct error_file {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  static error_file of_this_process();
  bool operator==(const error_file&) const = default;
};

struct failure_report {
  std::uint64_t key;
  int status;
  int process;
  error_file printed_to;
  char program[256];
  char message[8192];
};

// Tells the launcher, prints "mathdx-sim: error: MESSAGE" and ends the process.
[[noreturn]] void end_process(int status, const char* message);

}  // namespace sim

// The preloaded library's record of the environment.
extern "C" [[gnu::weak, gnu::visibility("default")]] const char* mathdx_sim_inherited(const char* variable);
