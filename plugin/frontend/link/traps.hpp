// Keeps a user's own traps from costing a kernel the registers that it moved.
#pragma once

namespace llvm {
class Module;
}  // namespace llvm

namespace mathdx::plugin {

// Before the primitives are linked.
void soften_traps(llvm::Module& module);

}  // namespace mathdx::plugin
