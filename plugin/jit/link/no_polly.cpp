// Debian's static LLVM refers to Polly, which is another package, is large, and runs only when an option asks for it.
#include <llvm/Plugins/PassPlugin.h>

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage): LLVM names it.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {.APIVersion = LLVM_PLUGIN_API_VERSION,
          .PluginName = "Polly",
          .PluginVersion = "",
          .RegisterPassBuilderCallbacks = [](llvm::PassBuilder&) {}};
}
