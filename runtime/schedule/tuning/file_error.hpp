// Thrown for a file that cannot be read or written, or that is no tuning file.
#pragma once

#include <cerrno>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace mathdx::detail {

struct file_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void refuse_file(const Parts&... parts) {
  throw file_error(text_of(parts...));
}

// With the reason that errno gives.
[[noreturn]] inline void fail_to(const char* doing, const std::string& path) {
  refuse_file("cannot ", doing, " ", path, ": ", std::generic_category().message(errno));
}

}  // namespace mathdx::detail
