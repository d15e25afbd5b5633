// Text formatting.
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

}  // namespace sim
