#include "replaced_file.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "file_error.hpp"

namespace mathdx::detail {
namespace {

// The last link may lead to a file that does not exist yet.
std::filesystem::path behind_links(const std::string& name) try {
  std::filesystem::path path = std::filesystem::weakly_canonical(std::filesystem::absolute(name));
  while (is_symlink(path)) path = weakly_canonical(path.parent_path() / read_symlink(path));
  return path;
} catch (const std::filesystem::filesystem_error& error) {
  refuse_file("cannot write ", name, ": ", error.code().message());
}

bool write_to_disk(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0 &&
         fsync(fileno(file)) == 0;
}

// Only root may give a file away, and only a member to a group.
bool copy_permissions(int descriptor, const struct stat& from) {
  if (fchown(descriptor, from.st_uid, from.st_gid) != 0) std::ignore = fchown(descriptor, -1, from.st_gid);
  return fchmod(descriptor, from.st_mode & ACCESSPERMS) == 0;
}

}  // namespace

replaced_file::replaced_file(const std::string& name)
    : name_(name), path_(behind_links(name)), folder_(opendir(path_.parent_path().c_str()), closedir) {
  if (folder_ == nullptr) fail_to("write", name);
  if (TEMP_FAILURE_RETRY(flock(dirfd(folder_.get()), LOCK_EX)) != 0) fail_to("lock the folder of", name);
}

// A child that was forked meanwhile shares the descriptor, so closing it would not be enough.
replaced_file::~replaced_file() { flock(dirfd(folder_.get()), LOCK_UN); }

void replaced_file::replace(std::string_view text) const {
  struct stat old{};
  const bool existed = stat(path_.c_str(), &old) == 0;
  // Renaming asks only the folder, and root may write anything.
  if (existed && ((old.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 || eaccess(path_.c_str(), W_OK) != 0)) {
    refuse_file("cannot write ", name_, ": it is read-only");
  }
  const std::filesystem::path temporary =
      path_.parent_path() / (".mathdx-gemm-" + std::to_string(std::random_device{}()));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(temporary.c_str(), "wxe"), std::fclose);
  if (file == nullptr) fail_to("write beside", name_);
  if ((!existed || copy_permissions(fileno(file.get()), old)) && write_to_disk(file.get(), text) &&
      std::rename(temporary.c_str(), path_.c_str()) == 0) {
    return;
  }
  const int cause = errno;
  std::remove(temporary.c_str());
  errno = cause;
  fail_to("write", name_);
}

}  // namespace mathdx::detail
