// Text formatting and the simulator's one way out of the process.
#include "support/basics.hpp"

#include <cxxabi.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace sim {

std::string format(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char* text = nullptr;
  const int length = vasprintf(&text, pattern, arguments);
  va_end(arguments);
  if (length < 0) return pattern;
  std::string result(text, length);
  std::free(text);
  return result;
}

std::string to_text(extent value) { return format("(%u,%u,%u)", value.x, value.y, value.z); }

std::string demangle(const std::string& name) {
  char* text = name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string result = text != nullptr ? text : name;
  std::free(text);
  constexpr std::size_t longest = 200;
  return result.size() > longest ? result.substr(0, longest) + "..." : result;
}

void end_process(int status, const std::string& message) {
  std::fflush(nullptr);
  std::fprintf(stderr, "mathdx-sim: error: %s\n", message.c_str());
  // The program's exit handlers would call back into a runtime that stopped in the middle of a kernel.
  std::_Exit(status);
}

}  // namespace sim
