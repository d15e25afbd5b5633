// Drops the copies of a WGMMA's A that ptxas does not need.
#pragma once

namespace llvm {
class PassBuilder;
}

namespace mathdx::plugin {

void add_fresh_copies_pass(llvm::PassBuilder& builder);

}  // namespace mathdx::plugin
