// Gives inlined library code the line of the user's call. PTX from Clang names only the innermost line, so mathdx-sim,
// compute-sanitizer and profilers would otherwise point into our headers.
#include "frontend/link/user_lines.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

namespace mathdx::plugin {
namespace {

bool is_our_header(llvm::StringRef file) { return file.contains("include/mathdx/"); }

bool is_toolchain_header(llvm::StringRef file) {
  return file.contains("/lib/clang/") || file.contains("include/c++/") ||
         (file.contains("cuda") && file.contains("/include/"));
}

// Null unless the way out to the user's code leads through our headers.
const llvm::DILocation* user_call_of(const llvm::DILocation* where) {
  bool through_ours = false;
  for (; where != nullptr; where = where->getInlinedAt()) {
    if (is_our_header(where->getFilename())) {
      through_ours = true;
    } else if (!is_toolchain_header(where->getFilename())) {
      return through_ours ? where : nullptr;
    }
  }
  return nullptr;
}

struct user_lines_pass : llvm::PassInfoMixin<user_lines_pass> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& /*analyses*/) {
    // Full debug information describes inlined calls itself.
    const llvm::DISubprogram* described = function.getSubprogram();
    if (described != nullptr && described->getUnit()->getEmissionKind() != llvm::DICompileUnit::FullDebug &&
        function.getParent()->getTargetTriple().isNVPTX()) {
      for (llvm::Instruction& each : llvm::instructions(function)) {
        if (const llvm::DILocation* call = user_call_of(each.getDebugLoc())) each.setDebugLoc(call);
      }
    }
    return llvm::PreservedAnalyses::all();
  }
};

}  // namespace

void add_user_lines_pass(llvm::PassBuilder& builder) {
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/, llvm::ThinOrFullLTOPhase /*phase*/) {
        passes.addPass(llvm::createModuleToFunctionPassAdaptor(user_lines_pass()));
      });
}

}  // namespace mathdx::plugin
