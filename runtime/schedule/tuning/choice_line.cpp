#include "choice_line.hpp"

#include <algorithm>

#include "file_error.hpp"

namespace mathdx::detail {
namespace {

// A line that has lost the setting which tells is reported by both.
bool belongs_to_other(word_span settings, line_owner reader) {
  const auto has = [&](std::string_view name) { return std::ranges::find(settings, name, name_in) != settings.end(); };
  return reader == line_owner::library ? has("kernel") : !has("kernel") && has("compute_type");
}

void read_words(word_span words, line_owner reader, settings_reader read, tuning_line& line) {
  if (words[0].starts_with('#')) refuse_file("it is a comment");
  const word_span gpu(words.begin(), std::ranges::find_if(words, is_setting));
  const word_span settings = words.subspan(gpu.size());
  if (gpu.empty() || settings.empty()) refuse_file("it is not a GPU, a problem and a configuration");
  if (belongs_to_other(settings, reader)) return;
  std::optional<std::string> problem;
  try {
    read(settings, problem, line.configuration);
  } catch (const std::runtime_error& error) {
    line.fault = error.what();
  }
  if (!problem) return;
  line.key = {with_spaces(gpu), *problem};
  if (gpu.size() < 4 || !gpu[gpu.size() - 3].starts_with("sm_") || gpu.back() != "multiprocessors") {
    refuse_file("the GPU is '", line.key->gpu, "', but must end as in ', sm_90, 132 multiprocessors'");
  }
}

}  // namespace

std::string with_spaces(word_span words) {
  std::string all;
  for (const std::string_view word : words) all.append(all.empty() ? "" : " ").append(word);
  return all;
}

tuning_line parse_choice_line(std::string_view text, line_owner reader, settings_reader read) {
  constexpr std::size_t longest_line = 4096;
  tuning_line line{std::string(text)};
  try {
    if (text.size() > longest_line) refuse_file("it is longer than ", longest_line, " bytes");
    if (const auto words = words_of(text); !words.empty()) read_words(words, reader, read, line);
  } catch (const file_error& error) {
    line.fault = error.what();
  }
  // The reason quotes the line, and may be printed on a terminal.
  std::ranges::replace_if(line.fault, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return line;
}

}  // namespace mathdx::detail
