// Registers the plugin with Clang, so that -fplugin alone runs it.
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include "frontend/annotations.hpp"
#include "frontend/consumer.hpp"
#include "frontend/link/primitives.hpp"

namespace mathdx::plugin {
namespace {

constexpr StringRef silenceable_tags[] = {
    "deprecated",         "divergent-call",    "divergent-cluster", "element-barrier",
    "epilogue-barrier",   "epilogue-product",  "epilogue-thread",   "launch",
    "launch-bounds",      "local-operand",     "lost-edge",         "memory-claim",
    "missing-barrier",    "missing-wait",      "ordered-flag",      "partial-reduction",
    "partial-total",      "pipeline-argument", "producer-thread",   "producer-value",
    "replaced-factors",   "queue-depth",       "reduction-buffer",  "repeated-split",
    "shared-memory",      "slow-build",        "slow-path",         "spill",
    "unfinished-product", "unplaced"};

class action : public PluginASTAction {
 public:
  // Launch bounds and parameters must be in place before code is generated.
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance& compiler, const std::vector<std::string>& arguments) override {
    for (StringRef argument : arguments) {
      if (argument == "backtrace") {
        options_.backtraces = true;
        continue;
      }
      if (argument.starts_with("no-") && llvm::is_contained(silenceable_tags, argument.drop_front(3))) {
        options_.silenced.insert(argument.drop_front(3));
        continue;
      }
      DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
      diagnostics.Report(diagnostics.getCustomDiagID(
          DiagnosticsEngine::Error,
          "unknown plugin argument '%0'; -fplugin-arg-mathdx-no-TAG silences one of %1 [mathdx-toolchain]"))
          << argument << llvm::join(ArrayRef(silenceable_tags), ", ");
    }
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef /*file*/) override {
    compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back(add_link_pass);
    // `mathdx lower` and editors also read files that nvcc will build.
    const bool generates = compiler.getFrontendOpts().ProgramAction != frontend::ParseSyntaxOnly;
    if (generates) refuse_dropped_annotations(compiler.getPreprocessor());
    options_.remarks = compiler.getCodeGenOpts().OptimizationRemark.patternMatches("mathdx");
    return std::make_unique<consumer>(options_, generates ? &compiler.getCodeGenOpts() : nullptr);
  }

 private:
  reporting_options options_;
};

const FrontendPluginRegistry::Add<action> action_registration("mathdx", "matrix products inside CUDA kernels");

}  // namespace
}  // namespace mathdx::plugin
