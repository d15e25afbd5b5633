// Two processes stand above the program. The first is the one that the caller started, and only relays signals. The
// second adopts the program's orphans, which the first could not tell from children that a shell left to it. It is also
// a witness: a signal that reached it went to the whole process group, so the program has it already.
#include "launcher/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <tuple>

#include "launcher/signals.hpp"
#include "launcher/verdict.hpp"

namespace sim {
namespace {

// What the program must inherit from the caller.
struct signal_state {
  sigset_t blocked;
  sighandler_t on_child;
};

pid_t start_program(char** command, const signal_state& callers) {
  const pid_t program = checked(fork(), "start a process");
  if (program != 0) return program;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGCHLD, callers.on_child);
  sigprocmask(SIG_SETMASK, &callers.blocked, nullptr);
  execvp(*command, command);
  throw refusal{format("cannot run %s: %s", *command, std::strerror(errno))};
}

bool asks_to_end(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler != SIG_IGN &&
         (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT);
}

// The first process may be stopped while it holds a stop signal, and then relays it after the job was continued.
bool is_overtaken(int signal) {
  sigset_t pending;
  sigpending(&pending);
  return (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) && sigismember(&pending, SIGCONT) == 1;
}

class guardian {
 public:
  guardian(char** command, const signal_state& callers, pid_t first, int relay) : first_(first), relay_(relay) {
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphans");
    prctl(PR_SET_NAME, "sim-guardian");
    const sigset_t child = set_of(SIGCHLD);
    children_ = checked(signalfd(-1, &child, SFD_CLOEXEC), "watch for signals");
    program_ = start_program(command, callers);
    close_all_but({relay_, children_, verdict_.socket()});
  }

  [[noreturn]] void run() {
    constexpr int quiet_milliseconds = 5000;
    bool explained = false;
    while (reap() && !cut_short()) {
      pollfd sources[] = {{relay_, POLLIN, 0}, {children_, POLLIN, 0}, {verdict_.socket(), POLLIN, 0}};
      if (poll(sources, std::size(sources), status_ && !explained ? quiet_milliseconds : -1) == 0) {
        std::fputs("mathdx-sim: waiting for processes that the program left running\n", stderr);
        explained = true;
      }
      if (sources[0].revents != 0) pass_signal_on();
      verdict_.collect();
    }
    verdict_.collect();
    verdict_.pronounce(program_);
    end_like(*status_);
  }

 private:
  // False when no process is left.
  bool reap() {
    take_pending(SIGCHLD);
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
      if (ended != program_ || status_) continue;
      // The caller learns from the first process that the job has stopped.
      kill(first_, WIFSTOPPED(status) ? SIGSTOP : SIGCONT);
      if (WIFEXITED(status) || WIFSIGNALED(status)) status_ = status;
    }
    return ended == 0;
  }

  // Whoever ends the program with a signal does not want to wait for its orphans.
  bool cut_short() const { return status_ && WIFSIGNALED(*status_) && WTERMSIG(*status_) == last_request_; }

  void pass_signal_on() {
    int signal = 0;
    // The relay ends first only if it is killed, and the program then follows this process.
    if (read(relay_, &signal, sizeof signal) != sizeof signal) _exit(EXIT_FAILURE);
    if (is_overtaken(signal)) return;
    const bool went_to_group = take_pending(signal);
    if (asks_to_end(signal)) last_request_ = signal;
    if (!status_) {
      if (!went_to_group || getpgid(program_) != getpgrp()) kill(program_, signal);
    } else if (asks_to_end(signal)) {
      status_ = W_EXITCODE(0, signal);
    }
  }

  verdict verdict_;
  pid_t first_;
  int relay_;
  int children_ = -1;
  pid_t program_ = 0;
  int last_request_ = 0;
  std::optional<int> status_;
};

[[noreturn]] void relay_signals(pid_t second, int relay, const sigset_t& all) {
  // So that pipes end when the program closes them.
  close_all_but({relay});
  while (true) {
    siginfo_t received{};
    const int signal = sigwaitinfo(&all, &received);
    if (int status = 0; waitpid(second, &status, WNOHANG) == second) end_like(status);
    // Fails only if the second process has just ended.
    if (signal > 0 && signal != SIGCHLD && received.si_pid != second)
      std::ignore = write(relay, &signal, sizeof signal);
  }
}

}  // namespace

void supervise(char** command) {
  sigset_t all;
  sigfillset(&all);
  signal_state callers{{}, std::signal(SIGCHLD, SIG_DFL)};
  sigprocmask(SIG_BLOCK, &all, &callers.blocked);
  const pid_t first = getpid();
  int ends[2] = {};
  checked(pipe2(ends, O_CLOEXEC), "open a pipe");
  if (const pid_t second = checked(fork(), "start a process"); second != 0) relay_signals(second, ends[1], all);
  guardian(command, callers, first, ends[0]).run();
}

}  // namespace sim
