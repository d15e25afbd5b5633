// Keeps Clang's own diagnostics out of our headers, for the mistakes that the headers do not foresee.
#pragma once

#include <set>

#include "model/session.hpp"

namespace mathdx::plugin {

// For as long as it lives, it stands between Clang and whatever prints diagnostics.
class backtrace_filter : public DiagnosticConsumer {
 public:
  explicit backtrace_filter(session& unit);
  backtrace_filter(const backtrace_filter&) = delete;
  backtrace_filter& operator=(const backtrace_filter&) = delete;
  ~backtrace_filter() override;

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) override;
  bool IncludeInDiagnosticCounts() const override { return printer_->IncludeInDiagnosticCounts(); }

 private:
  bool absorbs_error(SourceLocation at, const std::string& message);
  bool repeats_for_another_form(DiagnosticsEngine::Level level, const Diagnostic& diagnostic);
  void count_hidden_error();
  void print(DiagnosticsEngine::Level level, SourceLocation at, const std::string& message);
  void print_reworded(DiagnosticsEngine::Level level, const Diagnostic& diagnostic, const std::string& message);

  session& unit_;
  DiagnosticsEngine& engine_;
  DiagnosticConsumer* printer_;
  std::unique_ptr<DiagnosticConsumer> owned_printer_;
  std::set<std::pair<SourceLocation, unsigned>> seen_in_forms_;  // with the diagnostic's id
  unsigned hidden_errors_ = 0;
  bool has_printed_error_ = false;
  bool hides_notes_ = false;  // of the latest error
};

}  // namespace mathdx::plugin
