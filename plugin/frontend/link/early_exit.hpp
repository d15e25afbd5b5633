// Lets the warps of a pipeline leave at once, where their kernel does nothing after it.
#pragma once

namespace llvm {
class PassBuilder;
}  // namespace llvm

namespace mathdx::plugin {

void add_early_exit_pass(llvm::PassBuilder& builder);

}  // namespace mathdx::plugin
