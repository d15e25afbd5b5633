// The call of the program that this thread is serving.
#pragma once

#include <string_view>

#include "api/exports/entry.hpp"

namespace sim {

struct call_site {
  const entry* called = nullptr;
  const void* from = nullptr;

  bool to_driver() const { return called->runtime_version == 0; }
  // The path of the program or the shared library that made the call.
  std::string_view file() const;
  bool is_from(std::string_view start_of_name) const;
};

inline thread_local call_site caller;

}  // namespace sim
