#include "tuning_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/crc.hpp>
#include <cstdio>
#include <random>
#include <system_error>

#include "error.hpp"

namespace mathdx::detail::gemm {
namespace {

constexpr std::string_view file_signature = "mathdx-gemm-tuning ";
constexpr std::string_view file_version = "1";
constexpr off_t largest_file = off_t{256} << 20;

[[noreturn]] void fail_to(const char* doing, const std::string& path) {
  fail(MATHDX_GEMM_BAD_FILE, "cannot ", doing, " ", path, ": ", std::generic_category().message(errno));
}

class open_file {
 public:
  open_file(const std::string& path, int flags) : number_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  open_file(const open_file&) = delete;
  open_file& operator=(const open_file&) = delete;
  ~open_file() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_;
};

// Without a byte-order mark, carriage returns or empty lines.
std::vector<std::string> read_lines(const std::string& path) {
  // Opening a pipe would otherwise wait for a writer.
  const open_file file(path, O_RDONLY | O_NONBLOCK);
  struct stat facts{};
  if (!file.is_open() || fstat(file.number(), &facts) != 0) fail_to("read", path);
  if (!S_ISREG(facts.st_mode) || facts.st_size > largest_file) fail(MATHDX_GEMM_BAD_FILE, path, " is no tuning file");
  std::string text(facts.st_size, '\0');
  const ssize_t count = read(file.number(), text.data(), text.size());
  if (count < 0) fail_to("read", path);
  text.resize(count);

  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::istringstream stream(text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

void require_own_format(const std::vector<std::string>& lines, const std::string& path) {
  if (lines.empty() || !lines[0].starts_with(file_signature)) {
    fail(MATHDX_GEMM_BAD_FILE, path, " is no tuning file: it does not begin with '", file_signature, file_version, "'");
  }
  const std::string version = lines[0].substr(file_signature.size(), 16);
  if (version == file_version) return;
  fail(MATHDX_GEMM_BAD_FILE, path, " is a tuning file of version ", version, ", but this library has ", file_version);
}

std::string checksum_line(const std::string& text) {
  boost::crc_32_type sum;
  sum.process_bytes(text.data(), text.size());
  return concat("crc32 ", sum.checksum());
}

// Adds nothing unless the whole file is sound.
bool parse_choices(const std::vector<std::string>& lines, tuning_table& choices) {
  tuning_table parsed;
  std::string text = lines[0] + "\n";
  for (std::size_t i = 1; i + 1 < lines.size(); ++i) {
    const std::string& line = lines[i];
    const std::size_t first = line.find('\t');
    const std::size_t last = line.rfind('\t');
    if (first == last) return false;
    parsed[{line.substr(0, first), line.substr(first + 1, last - first - 1)}] = line.substr(last + 1);
    text += line + "\n";
  }
  if (lines.back() != checksum_line(text)) return false;
  choices.merge(parsed);
  return true;
}

// Readers see the old file or the new one, also after a crash.
void replace_file(const std::string& path, std::string_view text, const struct stat* old) {
  const std::string temporary = concat(path, ".", std::random_device{}(), ".tmp");
  const open_file file(temporary, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open()) fail_to("write beside", path);
  for (ssize_t written = 1; !text.empty() && written > 0;) {
    written = write(file.number(), text.data(), text.size());
    if (written > 0) text.remove_prefix(written);
  }
  if (old != nullptr) fchmod(file.number(), old->st_mode & ACCESSPERMS);
  if (text.empty() && fsync(file.number()) == 0 && rename(temporary.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  unlink(temporary.c_str());
  errno = cause;
  fail_to("write", path);
}

// So that the file behind a link is replaced, not the link.
std::string without_links(const std::string& path) {
  const std::unique_ptr<char, decltype(&std::free)> resolved(realpath(path.c_str(), nullptr), std::free);
  return resolved != nullptr ? resolved.get() : path;
}

}  // namespace

tuning_table read_tuning_file(const std::string& path) {
  const std::vector<std::string> lines = read_lines(path);
  require_own_format(lines, path);
  tuning_table choices;
  if (!parse_choices(lines, choices)) {
    fail(MATHDX_GEMM_BAD_FILE, path, " is damaged: its lines do not match its checksum; tune and save again");
  }
  return choices;
}

void add_to_tuning_file(const std::string& path, tuning_table choices) {
  const std::string target = without_links(path);
  // Savers take turns, so that none drops another's choices. The lock is on the folder, as the file is replaced.
  const open_file folder(target.substr(0, target.rfind('/') + 1) + ".", O_RDONLY | O_DIRECTORY);
  if (folder.is_open()) flock(folder.number(), LOCK_EX);

  struct stat old{};
  const bool exists = stat(target.c_str(), &old) == 0;
  if (const auto lines = exists ? read_lines(target) : std::vector<std::string>{}; !lines.empty()) {
    require_own_format(lines, path);
    parse_choices(lines, choices);
  }
  std::string text = concat(file_signature, file_version, "\n");
  for (const auto& [key, configuration] : choices) text += key.first + "\t" + key.second + "\t" + configuration + "\n";
  replace_file(target, text + checksum_line(text) + "\n", exists ? &old : nullptr);
}

}  // namespace mathdx::detail::gemm
