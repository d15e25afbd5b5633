// mathdx-sim: starts a program with the simulator in place of CUDA.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "launcher/supervisor.hpp"
#include "support/options.hpp"

namespace sim {
namespace {

constexpr const char* usage = R"(usage: mathdx-sim [OPTIONS] PROGRAM [ARGUMENTS]

Runs a CUDA program without a GPU by executing the PTX in it, and checks its kernels as they run.

  --arch NAME        sm_75, sm_80, sm_86, sm_89, sm_90, sm_90a, sm_100 or sm_120 (default: the program's newest)
  --sms COUNT        multiprocessors (default: 8)
  --seed NUMBER      run blocks and warps in a random order (default: 0, in order)
  --stats            print bank conflicts and global-memory efficiency by source line
  --no-check NAME    turn off the check for 'races' or for 'uninitialized' reads
  --timeout SECONDS  report a kernel that runs longer (default: 600)

Exit status: 70 if a check fails in any process that the program starts; else 69 if one cannot be simulated;
else the program's own.
)";

// An outer run may have put the item there already.
void put_first(const char* variable, const std::string& item) {
  const char* old = std::getenv(variable);
  std::string list = item;
  std::istringstream others(old != nullptr ? old : "");
  for (std::string each; std::getline(others, each, ':');) {
    if (each != item) list += ":" + each;
  }
  setenv(variable, list.c_str(), 1);
}

void put_simulator_in_environment() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    throw refusal{"this processor lacks AVX2 or FMA"};
#endif
  const auto folder =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/mathdx/simulator";
  for (const char* name : {follower_name, "libmathdx-sim.so", "libcuda.so.1", "libcudart.so.12", "libcudart.so.13"}) {
    if (!std::filesystem::exists(folder / name))
      throw refusal{(folder / name).string() + " is missing; keep bin/ and lib/ side by side"};
  }
  if (folder.string().find_first_of(":;") != std::string::npos)
    throw refusal{"the loader cannot search " + folder.string() + "; install in a path without ':' or ';'"};
  // LD_PRELOAD splits at spaces, so the folder goes in the search path.
  put_first("LD_LIBRARY_PATH", folder.string());
  put_first("LD_PRELOAD", follower_name);
  put_first("LD_AUDIT", follower_name);
  setenv("MATHDX_SIM", "1", 1);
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
  put_simulator_in_environment();
  supervise(command);
}

// An outer run is not told: this run's status is its own, as a test of the simulator needs.
int refuse(const char* message) {
  std::fprintf(stderr, "mathdx-sim: error: %s\n", message);
  return exit_status_refused;
}

}  // namespace
}  // namespace sim

int main(int /*count*/, char** arguments) {
  try {
    sim::start(arguments + 1);
  } catch (const sim::refusal& error) {
    return sim::refuse(error.message.c_str());
  } catch (const std::exception& error) {
    return sim::refuse(error.what());
  }
}
