// Turns the marks that annotations.cpp leaves on kernels into the attributes from which LLVM writes PTX directives.
#include "frontend/link/kernel_directives.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

namespace mathdx::plugin {
namespace {

// An entry holds what is annotated, the text, the file, the line and the arguments.
void apply_mark(const llvm::User& entry) {
  auto* kernel = llvm::dyn_cast<llvm::Function>(entry.getOperand(0)->stripPointerCasts());
  llvm::StringRef name;
  if (kernel == nullptr || !llvm::getConstantStringInfo(entry.getOperand(1), name) ||
      !name.consume_front(mark_prefix)) {
    return;
  }
  const llvm::Constant* arguments =
      llvm::cast<llvm::GlobalVariable>(entry.getOperand(4)->stripPointerCasts())->getInitializer();
  llvm::SmallVector<std::string> values;
  for (unsigned i = 0; i < arguments->getType()->getStructNumElements(); ++i) {
    values.push_back(llvm::toString(arguments->getAggregateElement(i)->getUniqueInteger(), 10, /*Signed=*/false));
  }
  kernel->addFnAttr(name, llvm::join(values, ","));
}

struct kernel_directives_pass : llvm::PassInfoMixin<kernel_directives_pass> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    const llvm::GlobalVariable* marks = module.getNamedGlobal("llvm.global.annotations");
    if (!module.getTargetTriple().isNVPTX() || marks == nullptr) return llvm::PreservedAnalyses::all();
    for (const llvm::Use& entry : marks->getInitializer()->operands()) apply_mark(*llvm::cast<llvm::User>(entry));
    return llvm::PreservedAnalyses::none();
  }
};

}  // namespace

void add_kernel_directives_pass(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback([](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
    passes.addPass(kernel_directives_pass());
  });
}

}  // namespace mathdx::plugin
