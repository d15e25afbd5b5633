// A file that is read, and then replaced as a whole, by one writer at a time.
#pragma once

#include <dirent.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace mathdx::detail {

class replaced_file {
 public:
  // Waits for other writers.
  explicit replaced_file(const std::string& name);
  ~replaced_file();

  // Behind all links, so that they stay.
  const std::filesystem::path& path() const { return path_; }
  bool exists() const { return std::filesystem::exists(path_); }

  // Readers see the old file or the new one, also after a crash. Refuses a read-only file.
  void replace(std::string_view text) const;

 private:
  std::string name_;
  std::filesystem::path path_;
  std::unique_ptr<DIR, int (*)(DIR*)> folder_;  // it holds the lock, since the file itself does not last
};

}  // namespace mathdx::detail
