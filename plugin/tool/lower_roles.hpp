// Has nvcc compile a kernel whose producer runs the user's code once for each role, as frontend/link/role_copies.cpp
// has Clang do.
#pragma once

#include "model/session.hpp"
#include "tool/source_editor.hpp"

namespace mathdx::plugin {

// Whether the function, or one that it calls, makes the library's call of this label.
bool reaches(session& unit, const FunctionDecl* function, StringRef operation);

class role_lowerer {
 public:
  void read_device_pass(session& unit, architecture target);

  // The macros that open the lowered file.
  std::string definitions() const;

  // After the attributes' own edits, whose names the statements use.
  void wrap_bodies(const SourceManager& sources, FileID file, source_editor& editor) const;

 private:
  bool copies() const { return !braces_.empty() && !has_obstacle_; }

  std::map<llvm::sys::fs::UniqueID, std::set<std::pair<unsigned, unsigned>>> braces_;  // as offsets, by file
  bool moves_registers_ = false;
  bool has_obstacle_ = false;  // the headers cannot tell kernels apart, so all of a file's are copied or none
};

}  // namespace mathdx::plugin
