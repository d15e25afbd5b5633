// How the `mathdx` program reports a failure of its own.
#pragma once

#include <llvm/Support/WithColor.h>

#include "base/clang.hpp"

namespace mathdx::plugin {

// Prints "mathdx: error: ..." and returns the exit status for it.
inline int fail(const Twine& message) {
  llvm::WithColor::error(llvm::errs(), "mathdx") << message << '\n';
  return 1;
}

// The same if there is an error, and else zero.
inline int status_of(llvm::Error failure) { return failure ? fail(llvm::toString(std::move(failure))) : 0; }

}  // namespace mathdx::plugin
