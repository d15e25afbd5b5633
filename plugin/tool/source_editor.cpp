// Edits a file and its headers, and writes them out as one file in which every line keeps its name and number.
#include "tool/source_editor.hpp"

#include <llvm/Support/Regex.h>

namespace mathdx::plugin {
namespace {

constexpr StringRef byte_order_mark = "\xEF\xBB\xBF";

// What stays of removed text: its line ends, with the backslashes that continue a macro.
std::string line_ends(StringRef removed) {
  std::string kept;
  for (; removed.contains('\n'); removed = removed.split('\n').second) {
    kept += removed.split('\n').first.rtrim('\r').ends_with("\\") ? "\\\n" : "\n";
  }
  return kept;
}

}  // namespace

void source_editor::replace(CharSourceRange range, const Twine& text) {
  range = Lexer::getAsCharRange(range, sources_, language_);
  const auto [file, begin] = sources_.getDecomposedLoc(range.getBegin());
  const edit made{begin, sources_.getFileOffset(range.getEnd()), text.str()};
  if (std::ranges::count(edits_[file], made) == 0) edits_[file].insert(made);
}

void source_editor::InclusionDirective(SourceLocation hash, const Token& /*directive*/, StringRef /*name*/,
                                       bool is_angled, CharSourceRange name_range, OptionalFileEntryRef file,
                                       StringRef /*search_path*/, StringRef /*relative_path*/, const Module* /*module*/,
                                       bool /*is_imported*/, SrcMgr::CharacteristicKind kind) {
  if (!file) return;
  CharSourceRange directive =
      name_range.getBegin().isMacroID() ? sources_.getExpansionRange(name_range.getBegin()) : name_range;
  directive.setBegin(hash);
  inclusions_.push_back({directive, *file, !is_angled, SrcMgr::isSystem(kind)});
}

void source_editor::LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind /*kind*/,
                                     FileID /*previous*/, SourceLocation /*at*/) {
  if (reason == LexedFileChangeReason::EnterFile && !inclusions_.empty() &&
      sources_.getFileEntryRefForID(file) == inclusions_.back().file) {
    inclusions_.back().entered = file;
  }
}

std::set<const FileEntry*> source_editor::inlined_files() const {
  std::set<const FileEntry*> inlined;
  for (const auto& [file, edits] : edits_) inlined.insert(sources_.getFileEntryForID(file));
  for (bool grew = true; std::exchange(grew, false);) {
    for (const inclusion& one : inclusions_) {
      if (!inlined.contains(one.file)) continue;
      grew |= inlined.insert(sources_.getFileEntryForID(sources_.getFileID(one.directive.getBegin()))).second;
    }
  }
  return inlined;
}

std::string source_editor::absolute_path(FileEntryRef file) const {
  llvm::SmallString<256> path(file.getName());
  sources_.getFileManager().makeAbsolutePath(path);
  llvm::sys::path::remove_dots(path);
  return std::string(path);
}

std::string source_editor::line_marker(SourceLocation at) const {
  const PresumedLoc place = sources_.getPresumedLoc(at);
  return formatv("#line {0} \"{1}\"\n", place.getLine(), Lexer::Stringify(place.getFilename()));
}

std::string source_editor::render(FileID file, const std::set<const FileEntry*>& inlined) {
  for (const inclusion& one : inclusions_) {
    if (sources_.getFileID(one.directive.getBegin()) != file) continue;
    if (inlined.contains(one.file)) {
      // The rest of the directive's line, such as a comment, follows the marker.
      replace(one.directive, one.entered.isInvalid()
                                 ? ""
                                 : "\n" + render(one.entered, inlined) + "\n" + line_marker(one.directive.getBegin()));
    } else if (one.is_quoted && !one.is_system) {
      // The output lies in another folder.
      replace(one.directive, "#include \"" + absolute_path(one.file) + "\"");
    }
  }

  const StringRef source = sources_.getBufferData(file);
  std::multiset<edit>& edits = edits_[file];
  unsigned done = source.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  if (SmallVector<StringRef> once;
      llvm::Regex("^[ \t]*#[ \t]*pragma[ \t]+once", llvm::Regex::Newline).match(source.drop_front(done), &once)) {
    const auto begin = static_cast<unsigned>(once[0].data() - source.data());
    edits.insert({begin, begin + static_cast<unsigned>(once[0].size()), ""});
  }

  std::string text = line_marker(sources_.getLocForStartOfFile(file));
  for (const edit& one : edits) {
    text += (source.slice(done, one.begin) + one.text + line_ends(source.slice(one.begin, one.end))).str();
    done = std::max(done, one.end);
  }
  return text + source.drop_front(done).str();
}

std::string source_editor::flattened() { return render(sources_.getMainFileID(), inlined_files()); }

std::set<std::string> source_editor::dependencies() const {
  std::set<std::string> paths{absolute_path(*sources_.getFileEntryRefForID(sources_.getMainFileID()))};
  for (const inclusion& one : inclusions_) {
    if (!one.is_system) paths.insert(absolute_path(one.file));
  }
  return paths;
}

}  // namespace mathdx::plugin
