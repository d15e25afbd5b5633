// Links the primitives that a device module calls, from the bitcode installed beside the plugin.
#pragma once

namespace llvm {
class PassBuilder;
}  // namespace llvm

namespace mathdx::plugin {

void add_link_pass(llvm::PassBuilder& builder);

}  // namespace mathdx::plugin
