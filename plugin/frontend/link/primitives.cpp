// Links the primitives that a device module calls, from the bitcode installed beside the plugin.
#include "frontend/link/primitives.hpp"

#include <dlfcn.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SourceMgr.h>

#include "base/version.hpp"
#include "frontend/link/early_exit.hpp"
#include "frontend/link/early_start.hpp"
#include "frontend/link/fresh_copies.hpp"
#include "frontend/link/kernel_directives.hpp"
#include "frontend/link/late_fatbin.hpp"
#include "frontend/link/ptxas_notes.hpp"
#include "frontend/link/role_copies.hpp"
#include "frontend/link/traps.hpp"
#include "frontend/link/user_lines.hpp"

namespace mathdx::plugin {
namespace {

bool is_unlinked_primitive(const llvm::Function& function) {
  return function.isDeclaration() && !function.use_empty() && function.getName().starts_with("_ZN6mathdx6detail3ptx");
}

std::string bitcode_path() {
  Dl_info plugin{};
  dladdr(reinterpret_cast<void*>(&add_link_pass), &plugin);
  llvm::SmallString<256> path(llvm::sys::path::parent_path(plugin.dli_fname));
  llvm::sys::path::append(path, "primitives.bc");
  return std::string(path);
}

// One bitcode file serves every GPU, so nothing in it may speak of the GPU or the flags that it was compiled with.
llvm::Error make_neutral(llvm::Module& primitives) {
  if (llvm::Error failure = primitives.materializeMetadata()) return failure;
  for (llvm::NamedMDNode& node : llvm::make_early_inc_range(primitives.named_metadata())) node.eraseFromParent();
  for (llvm::Function& function : primitives) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
  }
  return llvm::Error::success();
}

void internalize(llvm::Module& linked, const llvm::StringSet<>& names) {
  for (const llvm::StringRef name : names.keys()) {
    auto* object = llvm::dyn_cast_or_null<llvm::GlobalObject>(linked.getNamedValue(name));
    if (object == nullptr || object->isDeclaration()) continue;
    object->setLinkage(llvm::GlobalValue::InternalLinkage);
    object->setComdat(nullptr);
  }
}

// Returns what went wrong, if anything did.
std::string link_primitives(llvm::Module& module, const std::string& path) {
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> primitives = llvm::getLazyIRFileModule(path, problem, module.getContext());
  if (primitives == nullptr) return "cannot read '" + path + "': " + problem.getMessage().str();
  if (primitives->getFunction(version_name) == nullptr) {
    return "'" + path + "' and the plugin are of different versions; use one installation";
  }
  if (llvm::Error failure = make_neutral(*primitives)) {
    return "cannot read '" + path + "': " + llvm::toString(std::move(failure));
  }
  primitives->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(primitives), llvm::Linker::LinkOnlyNeeded, internalize)) {
    return "cannot link '" + path + "'";
  }
  const auto missing = llvm::find_if(module, is_unlinked_primitive);
  if (missing == module.end()) return {};
  return "'" + path + "' has no '" + llvm::demangle(missing->getName()) +
         "'; the plugin and the headers must come from one installation";
}

// Clang puts a constexpr struct in constant memory and assumes that the host may overwrite it. Nobody overwrites
// ours, and only if loads from them fold do the accumulators that they index stay in registers.
void freeze_our_constants(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    const bool is_ours = variable.getName().starts_with("_ZN6mathdx") || variable.getName().starts_with("_ZZN6mathdx");
    if (is_ours && variable.isConstant() && variable.hasInitializer()) variable.setExternallyInitialized(false);
  }
}

struct link_pass : llvm::PassInfoMixin<link_pass> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    if (!module.getTargetTriple().isNVPTX()) return llvm::PreservedAnalyses::all();
    freeze_our_constants(module);
    if (llvm::none_of(module, is_unlinked_primitive)) return llvm::PreservedAnalyses::none();
    if (const std::string problem = link_primitives(module, bitcode_path()); !problem.empty()) {
      module.getContext().emitError(problem + " [mathdx-primitives]");
    }
    return llvm::PreservedAnalyses::none();
  }
};

}  // namespace

void add_link_pass(llvm::PassBuilder& builder) {
  add_role_copies_passes(builder);
  builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) { passes.addPass(link_pass()); });
  add_early_start_pass(builder);
  add_early_exit_pass(builder);
  add_fresh_copies_pass(builder);
  add_kernel_directives_pass(builder);
  add_late_fatbin_pass(builder);
  add_ptxas_notes_pass(builder);
  add_traps_pass(builder);
  add_user_lines_pass(builder);
}

}  // namespace mathdx::plugin

// For -fpass-plugin: under -save-temps the optimiser is a job of its own, which runs no front-end plugin.
extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "mathdx", "", mathdx::plugin::add_link_pass};
}
