// mathdx-sim: starts a program with the simulator in place of the CUDA runtime.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "launcher/linkage.hpp"
#include "support/options.hpp"

namespace sim {
namespace {

constexpr const char* usage = R"(usage: mathdx-sim [OPTIONS] PROGRAM [ARGUMENTS]

Runs a CUDA program without a GPU by executing the PTX in it, and checks its kernels as they run.

  --arch NAME        sm_75, sm_80, sm_86, sm_89, sm_90, sm_90a, sm_100 or sm_120 (default: the program's newest)
  --sms COUNT        multiprocessors (default: 4)
  --seed NUMBER      run blocks and warps in a random order (default: 0, in order)
  --stats            print bank conflicts and global-memory efficiency by source line
  --no-check NAME    turn off the check for 'races' or for 'uninitialized' reads
  --timeout SECONDS  report a kernel that runs longer (default: 600)

Exit status: the program's own; 69 if it cannot be simulated; 70 if a check fails.
)";

constexpr const char* runtime_name = "libmathdx-sim.so";

void prepend(const char* variable, const std::string& item) {
  const char* old = std::getenv(variable);
  setenv(variable, (old != nullptr && *old != '\0' ? item + ":" + old : item).c_str(), 1);
}

void preload_runtime() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    throw refusal{"this processor lacks AVX2 or FMA"};
#endif
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path() / "lib/mathdx";
  if (!std::filesystem::exists(folder / runtime_name, error)) {
    throw refusal{(folder / runtime_name).string() + " is missing; keep bin/ and lib/ side by side"};
  }
  // LD_PRELOAD splits at spaces, so the folder goes in the search path.
  prepend("LD_LIBRARY_PATH", folder.string());
  prepend("LD_PRELOAD", runtime_name);
}

// Passes the options on to the runtime, and returns the rest of the command line.
char** take_options(char** arguments) {
  options checked;
  std::string forwarded;
  while (*arguments != nullptr && **arguments == '-') {
    const std::string word = *arguments++;
    if (word == "--") break;
    if (word == "--help" || word == "-h") {
      std::fputs(usage, stdout);
      std::exit(0);
    }
    if (!word.starts_with("--")) throw refusal{"unknown option '" + word + "'; see mathdx-sim --help"};
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals).substr(2);
    std::string value;
    if (name == "stats") {
      if (equals != std::string::npos) throw refusal{"--stats takes no value"};
    } else if (equals != std::string::npos) {
      value = word.substr(equals + 1);
    } else if (*arguments != nullptr) {
      value = *arguments++;
    }
    checked.set(name, value);
    forwarded += format("%s=%s ", name.c_str(), value.c_str());
  }
  setenv(options_variable, forwarded.c_str(), 1);
  return arguments;
}

[[noreturn]] void start(char** arguments) {
  char** command = take_options(arguments);
  if (*command == nullptr) throw refusal{std::string("no program to run\n") + usage};
  if (links_static_runtime(*command)) {
    throw refusal{
        format("%s links the static CUDA runtime, which cannot be replaced; link with -lcudart (nvcc: "
               "--cudart shared; CMake: CMAKE_CUDA_RUNTIME_LIBRARY=Shared)",
               *command)};
  }
  preload_runtime();
  setenv("MATHDX_SIM", "1", 1);
  execvp(*command, command);
  throw refusal{format("cannot run %s: %s", *command, std::strerror(errno))};
}

}  // namespace
}  // namespace sim

int main(int /*count*/, char** arguments) {
  try {
    sim::start(arguments + 1);
  } catch (const sim::refusal& error) {
    sim::end_process(sim::exit_status_refused, error.message);
  } catch (const std::exception& error) {
    sim::end_process(sim::exit_status_refused, error.what());
  }
}
