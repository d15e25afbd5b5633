// Compiles a kernel that calls get_tile twice: for its consumers, and for its producer.
#pragma once

namespace llvm {
class PassBuilder;
}  // namespace llvm

namespace mathdx::plugin {

// Before the pass that links the primitives.
void add_role_copies_passes(llvm::PassBuilder& builder);

}  // namespace mathdx::plugin
