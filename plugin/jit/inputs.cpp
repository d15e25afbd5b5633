#include "jit/inputs.hpp"

#include <llvm/Support/SHA256.h>

namespace mathdx::plugin {

void watched_files::note(const Twine& path, const llvm::ErrorOr<llvm::vfs::Status>& found) {
  if (!found) {
    seen_.try_emplace(path.str());
  } else if (!found->isDirectory()) {
    seen_.try_emplace(path.str(), *found);
  }
}

llvm::ErrorOr<llvm::vfs::Status> watched_files::status(const Twine& path) {
  llvm::ErrorOr<llvm::vfs::Status> found = ProxyFileSystem::status(path);
  note(path, found);
  return found;
}

llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> watched_files::openFileForRead(const Twine& path) {
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> file = ProxyFileSystem::openFileForRead(path);
  note(path, file ? (*file)->status() : file.getError());
  return file;
}

llvm::json::Array watched_files::inputs(const SourceManager& sources) const {
  std::map<llvm::sys::fs::UniqueID, StringRef> texts;
  for (const unsigned i : llvm::seq(sources.local_sloc_entry_size())) {
    const SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(i);
    if (!entry.isFile() || SrcMgr::isSystem(entry.getFile().getFileCharacteristic())) continue;
    const SrcMgr::ContentCache& content = entry.getFile().getContentCache();
    if (const std::optional<StringRef> text = content.getBufferDataIfLoaded(); text && content.OrigEntry)
      texts[content.OrigEntry->getUniqueID()] = *text;
  }
  llvm::json::Array all;
  for (const auto& [path, found] : seen_) {
    std::string state = "none";
    if (const auto text = found ? texts.find(found->getUniqueID()) : texts.end(); text != texts.end()) {
      state = "sha256:" + llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text->second)), true);
    } else if (found) {
      state = formatv("stamp:{0}:{1}", found->getSize(), found->getLastModificationTime().time_since_epoch().count());
    }
    all.push_back(llvm::json::Array{llvm::toHex(path), std::move(state)});
  }
  return all;
}

}  // namespace mathdx::plugin
