// Keeps Clang's own diagnostics out of our headers, for the mistakes that the headers do not foresee.
#include "frontend/backtrace_filter.hpp"

#include "base/library.hpp"
#include "frontend/recovery.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

bool is_backtrace_step(StringRef note) {
  const std::array<StringRef, 6> openings{"in instantiation", "in evaluation", "in implicit",
                                          "while ",           "called by",     "(skipping"};
  return llvm::any_of(openings, [&](StringRef opening) { return note.starts_with(opening); });
}

// Clang prints a descriptor or a layout in a type's name as hundreds of bare fields.
std::string without_fields(StringRef message) {
  std::string text;
  int depth = 0;
  for (const char c : message) {
    if (depth > 0) {
      depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    } else if (c == '{' && !text.empty() && llvm::isAlpha(text.back())) {
      text += "{...}";
      depth = 1;
    } else {
      text += c;
    }
  }
  return depth == 0 ? text : message.str();
}

}  // namespace

backtrace_filter::backtrace_filter(session& unit)
    : unit_(unit), engine_(unit.sema.Diags), printer_(engine_.getClient()), owned_printer_(engine_.takeClient()) {
  engine_.setClient(this, /*ShouldOwnClient=*/false);
}

backtrace_filter::~backtrace_filter() {
  if (engine_.getClient() != this) return;
  const bool owns = owned_printer_ != nullptr;
  engine_.setClient(owns ? owned_printer_.release() : printer_, owns);
}

void backtrace_filter::HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) {
  llvm::SmallString<256> text;
  diagnostic.FormatDiagnostic(text);
  const std::string message = text.str().contains("mathdx::") ? without_fields(text) : std::string(text);
  const bool is_inside = in_library(unit_.sema.Context, diagnostic.getLocation());
  if (level != DiagnosticsEngine::Note) {
    hides_notes_ = is_inside ? level == DiagnosticsEngine::Error && absorbs_error(diagnostic.getLocation(), message)
                             : repeats_for_another_form(level, diagnostic);
  }
  if (hides_notes_ || (level == DiagnosticsEngine::Note && is_inside && is_backtrace_step(message))) return;
  if (level >= DiagnosticsEngine::Error) {
    has_printed_error_ = true;
    unit_.blamed.insert(diagnostic.getLocation());
  }
  if (message == text) {
    printer_->HandleDiagnostic(level, diagnostic);
  } else {
    print_reworded(level, diagnostic, message);
  }
}

// The first error that a line of the user's causes in our headers moves to that line, and the rest are dropped.
bool backtrace_filter::absorbs_error(SourceLocation at, const std::string& message) {
  const origin asked = unit_.report.current_origin();
  if (asked.at.isValid() && !(has_printed_error_ && follows_from_error(unit_, asked.entered)) &&
      unit_.blamed.insert(asked.at).second) {
    const auto* entered = dyn_cast_or_null<NamedDecl>(asked.entered);
    const PresumedLoc place = unit_.sema.SourceMgr.getPresumedLoc(at);
    const SourceLocation line = visible(unit_.sema.SourceMgr, asked.at);
    print(DiagnosticsEngine::Error, line,
          formatv("'{0}' cannot take these arguments: {1} ({2}:{3}) [mathdx-argument]",
                  entered != nullptr ? entered->getNameAsString() : "mathdx", message,
                  llvm::sys::path::filename(place.getFilename()), place.getLine()));
    for (const note& step : asked.instantiations) print(DiagnosticsEngine::Note, step.at, step.message);
    has_printed_error_ = true;
    return true;
  }
  if (has_printed_error_) count_hidden_error();
  return has_printed_error_;
}

// An epilogue and its helpers are instantiated for several forms, and each instantiation holds the same mistakes.
bool backtrace_filter::repeats_for_another_form(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) {
  const auto differs_by_form = [](const ParmVarDecl* parameter) {
    return llvm::is_contained({"accumulator", "fragment", "vector", "tile"}, kind_of(parameter->getType()));
  };
  const auto is_for_form = [&](const Sema::CodeSynthesisContext& step) {
    const auto* function = dyn_cast_or_null<FunctionDecl>(step.Entity);
    return function != nullptr && llvm::any_of(function->parameters(), differs_by_form);
  };
  if (diagnostic.getID() >= diag::DIAG_UPPER_LIMIT || level == DiagnosticsEngine::Fatal ||
      llvm::none_of(unit_.sema.CodeSynthesisContexts, is_for_form) ||
      seen_in_forms_.emplace(diagnostic.getLocation(), diagnostic.getID()).second) {
    return false;
  }
  if (level == DiagnosticsEngine::Error) count_hidden_error();
  return true;
}

void backtrace_filter::count_hidden_error() {
  const unsigned limit = engine_.getDiagnosticOptions().ErrorLimit;
  if (limit != 0) engine_.setErrorLimit(limit + ++hidden_errors_);
}

void backtrace_filter::print(DiagnosticsEngine::Level level, SourceLocation at, const std::string& message) {
  printer_->HandleDiagnostic(level, Diagnostic(&engine_, at, engine_.getCustomDiagID(level, "%0"), {}, message));
}

void backtrace_filter::print_reworded(DiagnosticsEngine::Level level, const Diagnostic& diagnostic,
                                      const std::string& message) {
  DiagnosticStorage marks;
  llvm::append_range(marks.DiagRanges, diagnostic.getRanges());
  llvm::append_range(marks.FixItHints, diagnostic.getFixItHints());
  printer_->HandleDiagnostic(level, Diagnostic(&engine_, diagnostic.getLocation(), diagnostic.getID(), marks, message));
}

}  // namespace mathdx::plugin
