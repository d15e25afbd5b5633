// Weak definitions of the whole runtime, which the simulated functions override.
#include "support/basics.hpp"

namespace {

[[noreturn]] void refuse(const char* name) {
  sim::end_process(
      sim::exit_status_refused,
      sim::format("%s is not simulated; run this program on a GPU, or skip the call when MATHDX_SIM is set", name));
}

}  // namespace

#define MATHDX_RUNTIME_FUNCTION(name) \
  extern "C" [[gnu::weak]] void name() { refuse(#name); }
#include "runtime_functions.inc"
