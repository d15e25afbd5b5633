// The pass that decides which kernels may start before the kernel ahead of them in the stream has ended.
#pragma once

namespace llvm {
class PassBuilder;
}  // namespace llvm

namespace mathdx::plugin {

void add_early_start_pass(llvm::PassBuilder& builder);

}  // namespace mathdx::plugin
