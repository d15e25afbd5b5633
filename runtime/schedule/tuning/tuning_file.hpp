// The tuning file: a line with the format's version, a line for each choice, and a line with their checksum.
#pragma once

#include <chrono>
#include <compare>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mathdx::detail {

struct tuning_key {
  std::string gpu, problem;

  auto operator<=>(const tuning_key&) const = default;
};

// As a save writes it, or as a person has left it.
struct tuning_line {
  std::string text;
  std::optional<tuning_key> key{};  // if the GPU and the problem can be read
  std::string configuration{};
  std::string fault{};           // why a line that is not blank is not used
  bool frames_the_file = false;  // it gives the version or the checksum
};

// Spaces, tabs and a spreadsheet's quotes all separate words.
std::vector<std::string_view> words_of(std::string_view text);

tuning_line make_tuning_line(const tuning_key& key, const std::string& configuration);

// Problems and configurations are spelt by whoever tunes.
using line_parser = tuning_line (*)(std::string_view text);

using instant = std::chrono::nanoseconds;

// By the clock that stamps files.
instant file_clock_now();

struct tuning_file {
  instant changed{};                         // when it was last written or moved
  std::vector<tuning_line> lines;            // from line 1 on
  std::map<tuning_key, std::size_t> places;  // of each problem's last sound line, or else of its last one
};

// Throws a file_error for a file of another kind or version, or past the limits.
tuning_file read_tuning_file(const std::string& path, line_parser parse);

// Takes the file, which has no lines if it is new, and its path with no links.
using tuning_edit = std::function<void(tuning_file&, const std::filesystem::path&)>;

// Replaces the file by the edited lines, and returns them. Savers take turns.
std::vector<tuning_line> update_tuning_file(const std::string& path, line_parser parse, const tuning_edit& edit);

}  // namespace mathdx::detail
