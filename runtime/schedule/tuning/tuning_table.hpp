// The choices that a process has tuned or loaded, and how they meet those of a file. Any thread may use a table.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "tuning_file.hpp"

namespace mathdx::detail {

class tuning_table {
 public:
  // `more_lines` ends the message about unused lines that it has no room for.
  tuning_table(line_parser parse, const char* more_lines) : parse_(parse), more_lines_(more_lines) {}

  bool is_empty() const;
  // The configuration's text, or nothing.
  std::string find(const tuning_key& key) const;
  void remember(const tuning_key& key, const std::string& configuration);
  void clear();
  // Changes whenever the choices do.
  std::uint64_t generation() const { return generation_; }

  // Each returns what the user should know of the file's lines, or nothing, and may throw a file_error.
  std::string save(const std::string& path);
  // `local_gpus` gives the current one first.
  std::string load(const std::string& path, std::vector<std::string> (*local_gpus)());

 private:
  struct choice {
    std::string configuration;
    std::string loaded_from{};
    // The rest is for a choice that this process made.
    std::optional<instant> made{};
    std::string predecessor{};  // the configuration that had been loaded or saved before
    std::set<std::filesystem::path> saved_in{};
  };
  using choice_map = std::map<tuning_key, choice>;

  static int add_choices(const choice_map& choices, tuning_file& file, const std::filesystem::path& path);
  std::string describe_unused_lines(const std::vector<tuning_line>& lines, const std::string& path) const;

  line_parser parse_;
  const char* more_lines_;
  mutable std::mutex mutex_;
  std::mutex savers_;
  choice_map choices_;
  std::atomic<std::uint64_t> generation_ = 0;
};

}  // namespace mathdx::detail
