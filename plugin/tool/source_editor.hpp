// Edits a file and its headers, and writes them out as one file in which every line keeps its name and number.
#pragma once

#include <clang/Lex/PPCallbacks.h>

#include "support/clang.hpp"

namespace mathdx::plugin {

class source_editor : public PPCallbacks {
 public:
  explicit source_editor(const Preprocessor& preprocessor)
      : sources_(preprocessor.getSourceManager()), language_(preprocessor.getLangOpts()) {}

  // Locations are those of files, and `text` is one line. An edit that is made twice counts once.
  void insert(SourceLocation at, const Twine& text) { replace(CharSourceRange::getCharRange(at, at), text); }
  void replace(CharSourceRange range, const Twine& text);

  // The main file, with each header that was edited, or that includes one, in the place of its #include.
  std::string flattened();

  // The absolute paths of the files that were read, but for system headers.
  std::set<std::string> dependencies() const;

  void InclusionDirective(SourceLocation hash, const Token& directive, StringRef name, bool is_angled,
                          CharSourceRange name_range, OptionalFileEntryRef file, StringRef search_path,
                          StringRef relative_path, const Module* module, bool is_imported,
                          SrcMgr::CharacteristicKind kind) override;
  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind kind, FileID previous,
                        SourceLocation at) override;

 private:
  struct edit {
    unsigned begin, end;
    std::string text;
    bool operator==(const edit&) const = default;
    // Insertions at one place keep the order in which they were made.
    bool operator<(const edit& other) const { return std::tie(begin, end) < std::tie(other.begin, other.end); }
  };

  struct inclusion {
    CharSourceRange directive;
    FileEntryRef file;
    bool is_quoted, is_system;
    FileID entered{};  // not if a guard skipped it
  };

  std::set<const FileEntry*> inlined_files() const;
  std::string absolute_path(FileEntryRef file) const;
  std::string line_marker(SourceLocation at) const;
  std::string render(FileID file, const std::set<const FileEntry*>& inlined);

  const SourceManager& sources_;
  const LangOptions& language_;
  std::map<FileID, std::multiset<edit>> edits_;
  std::vector<inclusion> inclusions_;
};

}  // namespace mathdx::plugin
