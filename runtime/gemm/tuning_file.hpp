// The tuning file: a line with the format's version, a line for each choice, and a line with their checksum.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>

#include "tuning_line.hpp"

namespace mathdx::detail::gemm {

using instant = std::chrono::nanoseconds;

// By the clock that stamps files.
instant file_clock_now();

struct tuning_file {
  instant changed{};                         // when it was last written or moved
  std::vector<tuning_line> lines;            // from line 1 on
  std::map<tuning_key, std::size_t> places;  // of each problem's last sound line, or else of its last one
};

// Refuses a file of another kind or version, or past the limits.
tuning_file read_tuning_file(const std::string& path);

// Takes the file, which has no lines if it is new, and its path with no links.
using tuning_edit = std::function<void(tuning_file&, const std::filesystem::path&)>;

// Replaces the file by the edited lines, and returns them. Savers take turns.
std::vector<tuning_line> update_tuning_file(const std::string& path, const tuning_edit& edit);

}  // namespace mathdx::detail::gemm
