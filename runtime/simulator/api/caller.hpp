// The call of the program that this thread is serving.
#pragma once

#include "api/exports/entry.hpp"

namespace sim {

struct call_site {
  const entry* called = nullptr;
  const void* from = nullptr;

  bool to_driver() const { return called->runtime_version == 0; }
};

inline thread_local call_site caller;

}  // namespace sim
