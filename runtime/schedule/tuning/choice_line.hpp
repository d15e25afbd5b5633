// What the library's lines and those of users' kernels have in common: a GPU, and then settings.
#pragma once

#include <span>

#include "tuning_file.hpp"

namespace mathdx::detail {

enum class line_owner : std::uint8_t { library, kernel };

using word_span = std::span<const std::string_view>;

inline std::string_view name_in(std::string_view word) { return word.substr(0, word.find('=')); }
inline std::string_view value_in(std::string_view word) { return word.substr(word.find('=') + 1); }
inline bool is_setting(std::string_view word) { return word.find('=') != std::string_view::npos; }

std::string with_spaces(word_span words);

// Sets the line's problem, and then its configuration. It throws a std::runtime_error that says what is wrong.
using settings_reader = void (*)(word_span settings, std::optional<std::string>& problem, std::string& configuration);

// A line of the other owner's is like a blank one: it is kept, and neither used nor reported.
tuning_line parse_choice_line(std::string_view text, line_owner reader, settings_reader read);

}  // namespace mathdx::detail
