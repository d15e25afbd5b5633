// Signals and other system calls, as the launcher uses them.
#pragma once

#include <csignal>
#include <initializer_list>

namespace sim {

// Throws a refusal that gives errno if `result` is negative.
int checked(int result, const char* action);

sigset_t set_of(int signal);
// Whether the signal is blocked and waiting, which it then no longer is.
bool take_pending(int signal);
// Exits or dies as `status`, from waitpid, says that another process did.
[[noreturn]] void end_like(int status);
// Standard error stays open too.
void close_all_but(std::initializer_list<int> kept);

}  // namespace sim
