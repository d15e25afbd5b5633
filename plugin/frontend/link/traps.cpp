// In a loop that holds a `trap`, ptxas 13.0 forgets the registers that setmaxnreg gave, and spills the accumulator.
// `brkpt` becomes the same machine instruction without that effect. Elsewhere `trap` stays, as ptxas knows that it
// ends.
#include "frontend/link/traps.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Passes/PassBuilder.h>

#include "frontend/link/assembly.hpp"

namespace mathdx::plugin {
namespace {

struct traps_pass : llvm::PassInfoMixin<traps_pass> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    const auto moves_registers = [](const llvm::Instruction& each) { return is_assembly_with(&each, "setmaxnreg"); };
    if (llvm::none_of(llvm::instructions(function), moves_registers)) return llvm::PreservedAnalyses::all();
    const llvm::LoopInfo& loops = analyses.getResult<llvm::LoopAnalysis>(function);
    for (llvm::Instruction& each : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
      if (call == nullptr || !call->arg_empty() || !call->getType()->isVoidTy()) continue;
      const llvm::StringRef text = assembly_text(&each);
      const auto [before, after] = text.rsplit("trap;");
      const bool is_looping_trap = before.size() < text.size() && loops.getLoopFor(each.getParent()) != nullptr;
      if (!is_looping_trap && call->getIntrinsicID() != llvm::Intrinsic::trap) continue;
      call->setCalledOperand(llvm::InlineAsm::get(call->getFunctionType(), (before + "brkpt;" + after).str(), "",
                                                  /*hasSideEffects=*/true));
    }
    return llvm::PreservedAnalyses::allInSet<llvm::CFGAnalyses>();
  }
};

}  // namespace

void add_traps_pass(llvm::PassBuilder& builder) {
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/, llvm::ThinOrFullLTOPhase /*phase*/) {
        passes.addPass(llvm::createModuleToFunctionPassAdaptor(traps_pass()));
      });
}

}  // namespace mathdx::plugin
