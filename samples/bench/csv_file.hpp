// The file that --csv names. It appears whole, when the run ends, and replaces nothing but earlier figures.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <regex>
#include <string>
#include <system_error>
#include <tuple>
#include <vector>

namespace bench {

namespace fs = std::filesystem;

class csv_file {
 public:
  // Refuses at once what could not be written at the end.
  explicit csv_file(const std::string& name) : path_(name == "-" ? "/dev/stdout" : name) {
    std::ignore = fs::status(path_);  // throws if links form a loop
    while (fs::is_symlink(path_) && !is_descriptor()) path_ = path_.parent_path() / fs::read_symlink(path_);
    if (rows_ == nullptr || fs::is_directory(path_)) fail(rows_ == nullptr ? errno : EISDIR);
    if (fs::exists(path_) && access(path_.c_str(), W_OK) != 0) fail(errno);
    if (!is_stream() && access(fs::absolute(path_).parent_path().c_str(), W_OK) != 0) fail(errno);
    require_figures();
    std::fprintf(rows_.get(), "%s\n", heading);
  }

  // Workers that were forked later may call this too.
  void add(const std::vector<std::string>& cells) {
    for (const std::string& cell : cells) {
      const bool quoted = cell.find_first_of(",\"\n") != std::string::npos;
      const std::string text = quoted ? '"' + std::regex_replace(cell, std::regex("\""), "\"\"") + '"' : cell;
      std::fprintf(rows_.get(), "%s%c", text.c_str(), &cell == &cells.back() ? '\n' : ',');
    }
    if (std::fflush(rows_.get()) != 0) fail(errno);
  }

  bool replaces_figures() const { return !is_stream() && fs::exists(path_) && !fs::is_empty(path_); }

  void save() {
    require_figures();
    const fs::path draft = is_stream() ? path_ : path_.parent_path() / (".mathdx-bench-" + std::to_string(getpid()));
    std::fflush(nullptr);
    if (std::fseek(rows_.get(), 0, SEEK_SET) != 0) fail(errno);
    std::ofstream out(draft, is_stream() ? std::ios::app : std::ios::trunc);
    for (int c = 0; (c = std::fgetc(rows_.get())) != EOF;) out.put(static_cast<char>(c));
    out.close();
    if (!out) {
      const int cause = errno;
      if (!is_stream()) unlink(draft.c_str());
      fail(cause);
    }
    if (is_stream()) return;
    if (fs::exists(path_)) fs::permissions(draft, fs::status(path_).permissions());
    fs::rename(draft, path_);
  }

 private:
  static constexpr const char* heading =
      "problem,kernel,microseconds,peer_microseconds,tflops,peer_tflops,ratio,peer,device";

  // /dev/stdout and its like lead to a file that the caller has opened.
  bool is_descriptor() const {
    std::error_code absent;
    return fs::equivalent(path_.parent_path(), "/proc/self/fd", absent);
  }
  bool is_stream() const { return is_descriptor() || fs::is_other(path_); }

  [[noreturn]] void fail(int cause) const {
    throw std::system_error(cause, std::generic_category(), "cannot write " + path_.string());
  }

  // A spreadsheet may have added a byte order mark and carriage returns.
  void require_figures() const {
    if (!replaces_figures()) return;
    char start[128]{};
    std::ifstream(path_).get(start, sizeof(start));
    if (std::regex_match(start, std::regex("(\xEF\xBB\xBF)?" + std::string(heading) + "\r?"))) return;
    throw std::runtime_error(path_.string() + " holds no figures of mathdx-bench, so it is kept; name another file");
  }

  fs::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> rows_{std::tmpfile(), std::fclose};
};

}  // namespace bench
