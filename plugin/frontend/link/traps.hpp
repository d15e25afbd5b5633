// Keeps traps from costing a kernel the registers that it moved.
#pragma once

namespace llvm {
class PassBuilder;
}  // namespace llvm

namespace mathdx::plugin {

void add_traps_pass(llvm::PassBuilder& builder);

}  // namespace mathdx::plugin
