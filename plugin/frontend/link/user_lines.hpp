// Gives inlined library code the line of the user's call.
#pragma once

namespace llvm {
class PassBuilder;
}  // namespace llvm

namespace mathdx::plugin {

void add_user_lines_pass(llvm::PassBuilder& builder);

}  // namespace mathdx::plugin
