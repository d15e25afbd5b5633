// `mathdx lower`: checks a file for each GPU, and writes it without attributes.
#include "tool/commands.hpp"
#include "tool/lowering.hpp"
#include "version.hpp"

namespace mathdx::plugin {
namespace {

// The host pass is the one that sees every launch.
class lowerer : public pass_reader {
 public:
  void start(Preprocessor& preprocessor) override {
    auto editor = std::make_unique<source_editor>(preprocessor);
    editor_ = editor.get();
    preprocessor.addPPCallbacks(std::move(editor));
  }

  void finish(session& unit) override {
    lower_functions(unit, *editor_);
    lower_questions(unit, *editor_);
    text = "// Written by mathdx lower.\n#define MATHDX_LOWERED " MATHDX_QUOTE(MATHDX_HEADERS) "\n" +
           editor_->flattened() + "\n";
    dependencies = editor_->dependencies();
  }

  std::string text;
  std::set<std::string> dependencies;

 private:
  source_editor* editor_ = nullptr;
};

std::string for_make(StringRef path) {
  std::string escaped;
  for (const char c : path) {
    if (c == ' ' || c == '#') escaped += '\\';
    escaped.append(c == '$' ? 2 : 1, c);
  }
  return escaped;
}

}  // namespace

int lower_file(const compilation& job, StringRef output, StringRef depfile) {
  pass_reader checks_only;
  lowerer lowered;
  if (!llvm::all_of(job.targets, [&](StringRef target) { return parse(job, target, checks_only); }) ||
      !parse(job, std::nullopt, lowered)) {
    return 1;
  }
  if (!depfile.empty()) {
    std::string rule = for_make(output) + ":";
    for (const std::string& path : lowered.dependencies) rule += " \\\n  " + for_make(path);
    if (write_file(depfile, rule + "\n") != 0) return 1;
  }
  return write_file(output, lowered.text);
}

}  // namespace mathdx::plugin
