// A pipeline ends by putting back the registers and barriers that it took, for the code after it. This tells it where
// there is none.
#include "frontend/link/early_exit.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

#include "frontend/link/assembly.hpp"

namespace mathdx::plugin {
namespace {

bool has_effect(const llvm::Instruction& each) {
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&each);
  return each.mayHaveSideEffects() && (intrinsic == nullptr || !intrinsic->isAssumeLikeIntrinsic());
}

bool is_followed_by_nothing(const llvm::Instruction* end) {
  llvm::SetVector<const llvm::Instruction*> starts;
  starts.insert(end->getNextNode());
  for (std::size_t next = 0; next < starts.size(); ++next) {
    const llvm::BasicBlock* const block = starts[next]->getParent();
    if (std::any_of(starts[next]->getIterator(), block->end(), has_effect)) return false;
    for (const llvm::BasicBlock* successor : llvm::successors(block)) starts.insert(&successor->front());
  }
  return true;
}

struct early_exit_pass : llvm::PassInfoMixin<early_exit_pass> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& /*analyses*/) {
    if (function.getCallingConv() != llvm::CallingConv::PTX_Kernel) return llvm::PreservedAnalyses::all();
    std::vector<llvm::Instruction*> questions;
    for (llvm::Instruction& each : llvm::instructions(function)) {
      if (is_assembly_with(&each, "mathdx pipeline ends kernel")) questions.push_back(&each);
      if (is_assembly_with(&each, "mathdx end of pipeline") && !is_followed_by_nothing(&each))
        return llvm::PreservedAnalyses::all();
    }
    for (llvm::Instruction* each : questions) {
      each->replaceAllUsesWith(llvm::ConstantInt::get(each->getType(), 1));
      each->eraseFromParent();
    }
    return questions.empty() ? llvm::PreservedAnalyses::all() : llvm::PreservedAnalyses::none();
  }
};

}  // namespace

void add_early_exit_pass(llvm::PassBuilder& builder) {
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/, llvm::ThinOrFullLTOPhase /*phase*/) {
        passes.addPass(llvm::createModuleToFunctionPassAdaptor(early_exit_pass()));
      });
}

}  // namespace mathdx::plugin
