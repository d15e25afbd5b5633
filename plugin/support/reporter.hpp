// Emits our diagnostics: tagged, once each, at the user's own token and with no backtrace into our headers.
#pragma once

#include "support/clang.hpp"

namespace mathdx::plugin {

struct note {
  SourceLocation at;
  std::string message;
};

struct finding {
  std::string tag;
  SourceLocation at;
  std::string message;
  SourceRange range{};
  std::vector<FixItHint> fixes{};
  std::vector<note> notes{};
};

// Where the user's code led into what Clang is instantiating now.
struct origin {
  SourceLocation at;              // the innermost place outside our headers
  const Decl* entered = nullptr;  // the template of ours that is named there
  std::vector<note> instantiations;
};

class reporter {
 public:
  reporter(Sema& sema, llvm::StringSet<> silenced) : sema_(sema), silenced_(std::move(silenced)) {}

  void error(const finding& found);
  void warning(const finding& found);
  void remark(const finding& found);

  origin current_origin() const;

  // Clang instantiates most functions at the end of the file, when it no longer knows who asked for them.
  void remember_origin(const FunctionDecl* function);

 private:
  bool is_silenced(const finding& found) const;
  bool is_new(const finding& found);
  void emit(unsigned id, const finding& found);

  Sema& sema_;
  llvm::StringSet<> silenced_;
  std::set<std::pair<SourceLocation, std::string>> reported_;
  llvm::DenseMap<const Decl*, origin> origins_;
};

// "in instantiation of 'kernel<8>' requested here"
note instantiation_note(const NamedDecl* instantiated, SourceLocation at);

// The text of a range of tokens, or nothing if a macro hides it.
StringRef source_text(const Sema& sema, SourceRange range);

}  // namespace mathdx::plugin
