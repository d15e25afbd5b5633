// What a compilation's result depends on, for a cache.
#pragma once

#include <llvm/Support/JSON.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "base/clang.hpp"

namespace mathdx::plugin {

// The real file system. It remembers where nothing was, since a file that appears there may be read instead.
class watched_files : public llvm::vfs::ProxyFileSystem {
 public:
  watched_files() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const Twine& path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const Twine& path) override;

  // Pairs of a path, in hexadecimal, and its state: "none", the "sha256:" of the text that was compiled, or for the
  // files that were only looked at and those of the system, "stamp:" with the size and the time.
  llvm::json::Array inputs(const SourceManager& sources) const;

 private:
  void note(const Twine& path, const llvm::ErrorOr<llvm::vfs::Status>& found);

  std::map<std::string, std::optional<llvm::vfs::Status>> seen_;
};

}  // namespace mathdx::plugin
