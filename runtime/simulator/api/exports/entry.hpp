// How the libraries that bear CUDA's names hand a call to the simulator.
#pragma once

#include <atomic>
#include <cstdint>

namespace sim {

// No function of CUDA takes a floating value or more than sixteen words, so passing on sixteen words, whether in
// registers or on the stack, passes on any call. That spares each function a copy for each library and stream mode.
using word = std::uintptr_t;
#define MATHDX_WORDS(each)                                                                                      \
  each a0, each a1, each a2, each a3, each a4, each a5, each a6, each a7, each a8, each a9, each a10, each a11, \
      each a12, each a13, each a14, each a15
using any_function = word (*)(MATHDX_WORDS(word));

struct entry {
  const char* name;
  unsigned runtime_version;  // 12090 for CUDA 12.9; 0 for the driver
  bool per_thread;           // the null stream is the calling thread's own
  std::atomic<any_function> target = nullptr;
};

}  // namespace sim

extern "C" [[gnu::visibility("default")]] sim::word mathdx_sim_enter(sim::entry& called, const void* from,
                                                                     MATHDX_WORDS(sim::word));
