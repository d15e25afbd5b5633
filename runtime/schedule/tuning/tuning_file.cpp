#include "tuning_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <fstream>

#include "file_error.hpp"
#include "replaced_file.hpp"

namespace mathdx::detail {
namespace {

constexpr std::string_view file_signature = "mathdx-gemm-tuning";
constexpr std::string_view file_version = "1";
constexpr std::size_t most_file_bytes = 16 << 20;
constexpr std::size_t most_file_lines = 100'000;
constexpr std::size_t beginning_bytes = 4096;

instant instant_of(const timespec& time) { return std::chrono::seconds(time.tv_sec) + instant(time.tv_nsec); }

void require_within_limits(const std::string& path, const char* verb, std::size_t bytes, std::size_t lines) {
  if (bytes <= most_file_bytes && lines <= most_file_lines) return;
  refuse_file(path, verb, " too large: a tuning file may have ", most_file_bytes >> 20, " MiB and ", most_file_lines,
              " lines");
}

// Removes it from the text, with its LF, CRLF or CR.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

bool is_number(std::string_view word) { return word.find_first_not_of("0123456789") == std::string_view::npos; }

// A save writes these anew, wherever an edit has left them. No line's use depends on the checksum.
bool is_version_or_checksum(std::string_view line) {
  const auto words = words_of(line.substr(0, beginning_bytes));
  return words.size() == 2 && line.size() < beginning_bytes &&
         ((words[0] == file_signature && words[1] == file_version) || (words[0] == "crc32" && is_number(words[1])));
}

// An empty file passes.
void require_own_format(std::string_view beginning, const std::string& path) {
  std::vector<std::string_view> words;
  for (auto rest = without_byte_order_mark(beginning); words.empty() && !rest.empty();)
    words = words_of(take_line(rest));
  if (words.empty() && beginning.size() < beginning_bytes) return;
  if (words.size() != 2 || words[0] != file_signature || !is_number(words[1])) {
    refuse_file(path, " is no tuning file: its first line is not '", file_signature, " ", file_version, "' in UTF-8");
  }
  if (words[1] == file_version) return;
  refuse_file(path, " is a tuning file of version ", words[1], ", but this library has ", file_version);
}

std::string read_text(const std::string& path, instant& changed) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0) fail_to("read", path);
  if (!S_ISREG(facts.st_mode)) refuse_file(path, " is no tuning file: it is not a regular file");
  changed = instant_of(facts.st_ctim);
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_to("read", path);
  std::string text;
  for (char block[beginning_bytes]; file;) {
    file.read(block, sizeof(block));
    if (file.bad()) fail_to("read", path);
    if (text.empty()) require_own_format({block, static_cast<std::size_t>(file.gcount())}, path);
    text.append(block, file.gcount());
    require_within_limits(path, " is", std::max<std::size_t>(text.size(), facts.st_size), 0);
  }
  return text;
}

void find_places(tuning_file& file) {
  for (std::size_t place = 0; place < file.lines.size(); ++place) {
    const tuning_line& line = file.lines[place];
    if (!line.key) continue;
    const auto [known, is_first] = file.places.emplace(*line.key, place);
    tuning_line& earlier = file.lines[known->second];
    if (is_first || (earlier.fault.empty() && !line.fault.empty())) continue;
    if (earlier.fault.empty()) earlier.fault = "line " + std::to_string(place + 1) + " is for the same GPU and problem";
    known->second = place;
  }
}

}  // namespace

std::vector<std::string_view> words_of(std::string_view text) {
  constexpr std::string_view separators = " \t\"";
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

tuning_line make_tuning_line(const tuning_key& key, const std::string& configuration) {
  return {key.gpu + "\t" + key.problem + "\t" + configuration, key, configuration};
}

instant file_clock_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return instant_of(now);
}

tuning_file read_tuning_file(const std::string& path, line_parser parse) {
  tuning_file file;
  const std::string text = read_text(path, file.changed);
  std::vector<std::string_view> lines;
  for (auto rest = without_byte_order_mark(text); !rest.empty();) {
    lines.push_back(take_line(rest));
    require_within_limits(path, " is", 0, lines.size());
  }
  for (const std::string_view line : lines) {
    file.lines.push_back(is_version_or_checksum(line) ? tuning_line{.text = {}, .frames_the_file = true} : parse(line));
  }
  find_places(file);
  return file;
}

std::vector<tuning_line> update_tuning_file(const std::string& path, line_parser parse, const tuning_edit& edit) {
  const replaced_file target(path);
  tuning_file file = target.exists() ? read_tuning_file(path, parse) : tuning_file{};
  edit(file, target.path());
  std::erase_if(file.lines, [](const tuning_line& line) { return line.frames_the_file; });
  file.lines.insert(file.lines.begin(), {std::string(file_signature).append(" ").append(file_version)});

  std::string text;
  boost::crc_32_type sum;
  for (const tuning_line& line : file.lines) {
    const std::string ended = line.text + "\n";
    if (!line.text.empty()) sum.process_bytes(ended.data(), ended.size());
    text += ended;
  }
  text += "crc32 " + std::to_string(sum.checksum()) + "\n";
  require_within_limits(path, " would be", text.size(), file.lines.size() + 1);
  target.replace(text);
  return std::move(file.lines);
}

}  // namespace mathdx::detail
