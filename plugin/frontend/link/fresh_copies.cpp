// ptxas 13.0 takes the registers of a WGMMA's A for other values inside a loop that does not change that A, so the
// headers copy each A. Only the optimised code shows where a loop changes it, and there the copy goes.
#include "frontend/link/fresh_copies.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>

#include "frontend/link/assembly.hpp"

namespace mathdx::plugin {
namespace {

// Whether the value follows from the result of a WGMMA in the loop, which no compiler can take for a constant. It may
// come round from an earlier round, but not from before the loop alone.
bool follows_product_in(const llvm::Loop& loop, llvm::Value* value) {
  llvm::SmallSetVector<llvm::Value*, 16> reached;
  reached.insert(value);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    auto* made = llvm::dyn_cast<llvm::Instruction>(reached[i]);
    if (made == nullptr || !loop.contains(made)) continue;
    if (is_assembly_with(made, "wgmma.mma_async")) return true;
    reached.insert(made->value_op_begin(), made->value_op_end());
  }
  return false;
}

struct fresh_copies_pass : llvm::PassInfoMixin<fresh_copies_pass> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    const auto is_copy = [](const llvm::Instruction& each) { return is_assembly_with(&each, "mathdx fresh copy"); };
    if (llvm::none_of(llvm::instructions(function), is_copy)) return llvm::PreservedAnalyses::all();
    const llvm::LoopInfo& loops = analyses.getResult<llvm::LoopAnalysis>(function);
    for (llvm::Instruction& each : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (!is_copy(each)) continue;
      const llvm::Loop* loop = loops.getLoopFor(each.getParent());
      if (loop != nullptr && !follows_product_in(*loop, each.getOperand(0))) continue;
      each.replaceAllUsesWith(each.getOperand(0));
      each.eraseFromParent();
    }
    return llvm::PreservedAnalyses::allInSet<llvm::CFGAnalyses>();
  }
};

}  // namespace

void add_fresh_copies_pass(llvm::PassBuilder& builder) {
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/, llvm::ThinOrFullLTOPhase /*phase*/) {
        passes.addPass(llvm::createModuleToFunctionPassAdaptor(fresh_copies_pass()));
      });
}

}  // namespace mathdx::plugin
