// Recognises the primitives in LLVM's code, by their text.
#pragma once

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstrTypes.h>

namespace mathdx::plugin {

inline const llvm::InlineAsm* assembly_of(const llvm::Instruction* instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(instruction);
  return call != nullptr ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
}

// Empty for any other instruction.
inline llvm::StringRef assembly_text(const llvm::Instruction* instruction) {
  const llvm::InlineAsm* assembly = assembly_of(instruction);
  return assembly != nullptr ? assembly->getAsmString() : "";
}

inline bool is_assembly_with(const llvm::Instruction* instruction, llvm::StringRef text) {
  return assembly_text(instruction).contains(text);
}

}  // namespace mathdx::plugin
