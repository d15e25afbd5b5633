// Registers the plugin with Clang, so that -fplugin alone runs it.
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include "consumer.hpp"
#include "link/primitives.hpp"

namespace mathdx::plugin {
namespace {

class action : public PluginASTAction {
 public:
  // Launch bounds and parameters must be in place before code is generated.
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance& compiler, const std::vector<std::string>& arguments) override {
    for (StringRef argument : arguments) {
      if (argument.consume_front("no-")) {
        silenced_.insert(argument);
        continue;
      }
      DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
      diagnostics.Report(diagnostics.getCustomDiagID(
          DiagnosticsEngine::Error,
          "unknown plugin argument '%0'; -fplugin-arg-mathdx-no-TAG silences a warning [mathdx-toolchain]"))
          << argument;
    }
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler, StringRef /*file*/) override {
    compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back(add_link_pass);
    return std::make_unique<consumer>(silenced_);
  }

 private:
  llvm::StringSet<> silenced_;
};

const FrontendPluginRegistry::Add<action> registration("mathdx", "matrix products inside CUDA kernels");

}  // namespace
}  // namespace mathdx::plugin
