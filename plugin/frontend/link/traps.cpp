// In a loop that holds a `trap`, ptxas 13.0 forgets the registers that setmaxnreg gave, and spills the accumulator.
// `brkpt` becomes the same machine instruction, and does not have that effect.
#include "frontend/link/traps.hpp"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace mathdx::plugin {

void soften_traps(llvm::Module& module) {
  const auto moves_registers = [](const llvm::Function& function) {
    return function.getName().starts_with("_ZN6mathdx6detail3ptx15raise_registers");
  };
  if (llvm::none_of(module, moves_registers)) return;
  llvm::FunctionType* no_arguments = llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), false);
  for (llvm::Function& function : module) {
    for (llvm::Instruction& each : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
      if (call == nullptr || call->getFunctionType() != no_arguments) continue;
      const auto* text = llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand());
      if (call->getIntrinsicID() == llvm::Intrinsic::trap ||
          (text != nullptr && text->getAsmString().trim() == "trap;")) {
        call->setCalledOperand(llvm::InlineAsm::get(no_arguments, "brkpt;", "", /*hasSideEffects=*/true));
      }
    }
  }
}

}  // namespace mathdx::plugin
