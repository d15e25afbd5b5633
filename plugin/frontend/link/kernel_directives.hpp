// Turns the marks that annotations.cpp leaves on kernels into the attributes from which LLVM writes PTX directives.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class PassBuilder;
}  // namespace llvm

namespace mathdx::plugin {

// A mark is an `annotate` attribute: this prefix and the name of LLVM's attribute, with its integers as arguments.
inline constexpr llvm::StringRef mark_prefix = "mathdx:";
inline constexpr llvm::StringRef cluster_mark = "mathdx:nvvm.cluster_dim";
inline constexpr llvm::StringRef register_limit_mark = "mathdx:nvvm.maxnreg";

void add_kernel_directives_pass(llvm::PassBuilder& builder);

}  // namespace mathdx::plugin
