// One line of a tuning file, as the library writes it or as a person has left it.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mathdx::detail::gemm {

struct tuning_key {
  std::string gpu, problem;

  auto operator<=>(const tuning_key&) const = default;
};

struct tuning_line {
  std::string text;
  std::optional<tuning_key> key{};  // if the GPU and the problem can be read
  std::string configuration{};
  std::string fault{};           // why a line that is not blank is not used
  bool frames_the_file = false;  // it gives the version or the checksum
};

// Spaces, tabs and a spreadsheet's quotes all separate words.
std::vector<std::string_view> words_of(std::string_view text);

tuning_line parse_tuning_line(std::string_view text);
tuning_line make_tuning_line(const tuning_key& key, const std::string& configuration);

}  // namespace mathdx::detail::gemm
